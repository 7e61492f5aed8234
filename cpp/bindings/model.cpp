// Trees and ensembles. Python can build and read them but never change them, so a model that was
// valid once stays valid, and threads can share it.
#include <optional>

#include "common.h"
#include "model/editing.h"
#include "model/validation.h"
#include "packed_trees.h"

namespace bocage {
namespace {

template <class T>
using Optional = std::optional<Array<T>>;

template <class T>
std::vector<T> vector_of(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class T>
std::vector<T> vector_or_zeros(const Optional<T>& array, size_t size) {
  return array ? vector_of(*array) : std::vector<T>(size);
}

template <class T>
py::array read_only_view(const std::vector<T>& items, py::handle owner, std::vector<size_t> shape) {
  py::array view = py::array_t<T>(std::move(shape), items.data(), owner);
  py::detail::array_proxy(view.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
  return view;
}

template <class Class, class Owner, class T>
void def_array(Class& bound, const char* name, std::vector<T> Owner::* member) {
  bound.def_property_readonly(name, [member](py::handle self) {
    const std::vector<T>& items = self.cast<const Owner&>().*member;
    return read_only_view(items, self, {items.size()});
  });
}

Tree make_tree(const Array<i32>& feature, const Array<i32>& child, const Array<double>& threshold,
               const Array<double>& values, const Optional<i32>& right, const Optional<u8>& flags,
               const Optional<u32>& count, const Optional<float>& hessian,
               const Optional<float>& gain, const Optional<u32>& set_starts,
               const Optional<i32>& categories, std::optional<u32> width, u32 first_output,
               double weight, double gain_unit, const Optional<double>& intercepts,
               const Optional<u32>& term_starts, const Optional<i32>& term_features,
               const Optional<double>& slopes) {
  const size_t nodes = feature.size();
  Tree tree{.feature = vector_of(feature),
            .child = vector_of(child),
            .threshold = vector_of(threshold),
            .flags = vector_or_zeros(flags, nodes),
            .count = vector_or_zeros(count, nodes),
            .hessian = vector_or_zeros(hessian, nodes),
            .gain = vector_or_zeros(gain, nodes),
            .set_starts = vector_or_zeros(set_starts, 1),
            .categories = vector_or_zeros(categories, 0),
            .values = vector_of(values),
            .width = width.value_or(values.ndim() == 2 ? u32(values.shape(1)) : 1),
            .first_output = first_output,
            .weight = weight,
            .gain_unit = gain_unit,
            .intercepts = vector_or_zeros(intercepts, 0),
            .term_starts = vector_or_zeros(term_starts, 0),
            .term_features = vector_or_zeros(term_features, 0),
            .slopes = vector_or_zeros(slopes, 0)};
  if (right) tree = with_adjacent_children(tree, span_of(*right));
  validate(tree);
  return tree;
}

constexpr const char* kTreeHelp = R"(A tree from the arrays of model/tree.h.

`values` is (rows,) or (rows, width). With `right`, links are explicit and nodes may come in any
order after the root: `child` and `right` hold the two children, negative at a leaf, and `values`
has a row for every node. The nodes are then renumbered. The arrays of linear leaves always go by
the leaves alone, in the order of their rows of `values`.)";

void bind_tree(py::module_& module) {
  module.attr("LEAF") = kLeaf;
  module.attr("MISSING_LEFT") = int{kMissingLeft};
  module.attr("CATEGORICAL") = int{kCategorical};
  module.attr("ZERO_IS_MISSING") = int{kZeroIsMissing};
  module.attr("NEEDS_FLOAT64") = int{kNeedsFloat64};

  const py::none none;
  py::class_<Tree> tree(module, "Tree");
  tree.def(py::init(&make_tree), kTreeHelp, "feature"_a, "child"_a, "threshold"_a, "values"_a,
           py::kw_only(), "right"_a = none, "flags"_a = none, "count"_a = none, "hessian"_a = none,
           "gain"_a = none, "set_starts"_a = none, "categories"_a = none, "width"_a = none,
           "first_output"_a = 0, "weight"_a = 1.0, "gain_unit"_a = 1.0, "intercepts"_a = none,
           "term_starts"_a = none, "term_features"_a = none, "slopes"_a = none)
      .def("__len__", &Tree::size)
      .def_readonly("width", &Tree::width)
      .def_readonly("first_output", &Tree::first_output)
      .def_readonly("weight", &Tree::weight)
      .def_readonly("gain_unit", &Tree::gain_unit)
      .def_property_readonly("is_linear", &Tree::is_linear)
      .def_property_readonly("values", [](py::handle self) {
        const auto& owner = self.cast<const Tree&>();
        return read_only_view(owner.values, self, {owner.values.size() / owner.width, owner.width});
      });
  def_array(tree, "feature", &Tree::feature);
  def_array(tree, "child", &Tree::child);
  def_array(tree, "threshold", &Tree::threshold);
  def_array(tree, "flags", &Tree::flags);
  def_array(tree, "count", &Tree::count);
  def_array(tree, "hessian", &Tree::hessian);
  def_array(tree, "gain", &Tree::gain);
  def_array(tree, "set_starts", &Tree::set_starts);
  def_array(tree, "categories", &Tree::categories);
  def_array(tree, "intercepts", &Tree::intercepts);
  def_array(tree, "term_starts", &Tree::term_starts);
  def_array(tree, "term_features", &Tree::term_features);
  def_array(tree, "slopes", &Tree::slopes);
}

Ensemble make_ensemble(size_t features, const Array<double>& base_scores, std::vector<Tree> trees,
                       size_t trees_per_round, const Optional<double>& coefficients, bool average,
                       Link link, double link_scale, bool absent_is_missing, bool cover_by_count) {
  Ensemble ensemble{.features = features,
                    .base_scores = vector_of(base_scores),
                    .trees = std::move(trees),
                    .trees_per_round = trees_per_round,
                    .coefficients = vector_or_zeros(coefficients, 0),
                    .average = average,
                    .link = link,
                    .link_scale = link_scale,
                    .absent_is_missing = absent_is_missing,
                    .cover_by_count = cover_by_count};
  validate(ensemble);
  return ensemble;
}

Ensemble with_packed_trees(Ensemble ensemble, const py::dict& arrays) {
  ensemble.trees = unpack_trees(arrays);
  validate(ensemble);
  return ensemble;
}

void bind_ensemble(py::module_& module) {
  py::enum_<Link>(module, "Link")
      .value("identity", Link::identity)
      .value("logistic", Link::logistic)
      .value("softmax", Link::softmax)
      .value("exp", Link::exp)
      .value("sorted", Link::sorted)
      .value("signed_square", Link::signed_square)
      .value("softplus", Link::softplus)
      .value("step", Link::step)
      .value("gaps", Link::gaps);

  py::class_<Ensemble, std::shared_ptr<Ensemble>> ensemble(module, "Ensemble");
  ensemble
      .def(py::init(&make_ensemble), "features"_a, "base_scores"_a, "trees"_a = py::tuple(),
           py::kw_only(), "trees_per_round"_a = 1, "coefficients"_a = py::none(),
           "average"_a = false, "link"_a = Link::identity, "link_scale"_a = 1.0,
           "absent_is_missing"_a = false, "cover_by_count"_a = false)
      .def_readonly("features", &Ensemble::features)
      .def_readonly("trees", &Ensemble::trees, "A new list of views; no tree is copied.")
      .def_readonly("trees_per_round", &Ensemble::trees_per_round)
      .def_readonly("average", &Ensemble::average)
      .def_property_readonly("link", [](const Ensemble& self) { return self.link; })
      .def_readonly("link_scale", &Ensemble::link_scale)
      .def_readonly("absent_is_missing", &Ensemble::absent_is_missing)
      .def_readonly("cover_by_count", &Ensemble::cover_by_count)
      .def_property_readonly("outputs", &Ensemble::outputs)
      .def_property_readonly("rounds", &Ensemble::rounds)
      .def_property_readonly("has_linear_leaves", &Ensemble::has_linear_leaves)
      .def("packed_trees", [](const Ensemble& self) { return pack_trees(self.trees); })
      .def("with_packed_trees", &with_packed_trees, "arrays"_a)
      .def("first_rounds", &first_rounds, "rounds"_a)
      .def("joined", &joined, "other"_a, "This model followed by the trees of `other`.");
  def_array(ensemble, "base_scores", &Ensemble::base_scores);
  def_array(ensemble, "coefficients", &Ensemble::coefficients);
}

}  // namespace

void bind_model(py::module_& module) {
  bind_tree(module);
  bind_ensemble(module);
}

}  // namespace bocage
