#include "packed_trees.h"

namespace bocage {
namespace {

/// Calls visit(name, member, name of the array that holds its length in each tree).
template <class Visitor>
void for_each_array(bool with_linear_leaves, const Visitor& visit) {
  visit("feature", &Tree::feature, "node_counts");
  visit("child", &Tree::child, "node_counts");
  visit("threshold", &Tree::threshold, "node_counts");
  visit("flags", &Tree::flags, "node_counts");
  visit("count", &Tree::count, "node_counts");
  visit("hessian", &Tree::hessian, "node_counts");
  visit("gain", &Tree::gain, "node_counts");
  visit("set_starts", &Tree::set_starts, "set_start_counts");
  visit("categories", &Tree::categories, "category_counts");
  visit("values", &Tree::values, "value_counts");
  if (!with_linear_leaves) return;
  visit("intercepts", &Tree::intercepts, "intercept_counts");
  visit("term_starts", &Tree::term_starts, "term_start_counts");
  visit("term_features", &Tree::term_features, "term_counts");
  visit("slopes", &Tree::slopes, "term_counts");
}

template <class Visitor>
void for_each_scalar(const Visitor& visit) {
  visit("width", &Tree::width);
  visit("first_output", &Tree::first_output);
  visit("weight", &Tree::weight);
  visit("gain_unit", &Tree::gain_unit);
}

/// The array under `name`, which is never converted: that could hide damage.
template <class T>
std::span<const T> stored(const py::dict& arrays, const char* name) {
  if (!arrays.contains(name) || !py::isinstance<Array<T>>(arrays[name])) {
    reject("The array '", name, "' is absent or has the wrong type.");
  }
  const auto items = span_of(py::reinterpret_borrow<Array<T>>(arrays[name]));
  if (reinterpret_cast<std::uintptr_t>(items.data()) % alignof(T) != 0) {
    reject("The array '", name, "' is not aligned.");
  }
  return items;
}

template <class T>
std::span<const T> stored_by_tree(const py::dict& arrays, const char* name, size_t trees) {
  const auto items = stored<T>(arrays, name);
  if (items.size() != trees) {
    reject("The array '", name, "' has ", items.size(), " entries for ", trees, " trees.");
  }
  return items;
}

template <class T>
T* add_array(py::dict& arrays, const char* name, size_t size) {
  Array<T> array(static_cast<py::ssize_t>(size));
  arrays[name] = array;
  return array.mutable_data();
}

}  // namespace

py::dict pack_trees(const std::vector<Tree>& trees) {
  py::dict arrays;
  for_each_scalar([&]<class T>(const char* name, T Tree::* member) {
    T* next = add_array<T>(arrays, name, trees.size());
    for (const Tree& tree : trees) *next++ = tree.*member;
  });
  const auto pack = [&]<class T>(const char* name, std::vector<T> Tree::* member,
                                 const char* counts) {
    u64* count = add_array<u64>(arrays, counts, trees.size());
    size_t total = 0;
    for (const Tree& tree : trees) {
      *count++ = (tree.*member).size();
      total += (tree.*member).size();
    }
    T* next = add_array<T>(arrays, name, total);
    for (const Tree& tree : trees) {
      next = std::copy((tree.*member).begin(), (tree.*member).end(), next);
    }
  };
  for_each_array(std::ranges::any_of(trees, &Tree::is_linear), pack);
  return arrays;
}

std::vector<Tree> unpack_trees(const py::dict& arrays) {
  std::vector<Tree> trees(stored<u64>(arrays, "node_counts").size());
  for_each_scalar([&]<class T>(const char* name, T Tree::* member) {
    const auto items = stored_by_tree<T>(arrays, name, trees.size());
    for (size_t tree = 0; tree < trees.size(); ++tree) trees[tree].*member = items[tree];
  });
  const auto unpack = [&]<class T>(const char* name, std::vector<T> Tree::* member,
                                   const char* counts) {
    const auto sizes = stored_by_tree<u64>(arrays, counts, trees.size());
    auto rest = stored<T>(arrays, name);
    for (size_t tree = 0; tree < trees.size(); ++tree) {
      if (sizes[tree] > rest.size()) reject("The array '", name, "' ends within tree ", tree, ".");
      (trees[tree].*member).assign(rest.begin(), rest.begin() + sizes[tree]);
      rest = rest.subspan(sizes[tree]);
    }
    if (!rest.empty()) reject("The array '", name, "' goes on after the last tree.");
  };
  for_each_array(arrays.contains("intercepts") || arrays.contains("slopes"), unpack);
  return trees;
}

}  // namespace bocage
