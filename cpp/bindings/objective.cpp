// Targets, and the settings of losses and metrics. Losses and metrics themselves are bound too,
// so that they can be checked without a model.
#include "objective/objective.h"

#include <cmath>
#include <optional>

#include "base/math.h"
#include "common.h"
#include "metric/metric.h"

namespace bocage {
namespace {

template <class T>
using Optional = std::optional<Array<T>>;

Planes<const double> planes_of(const Array<double>& array, size_t rows, const char* what) {
  if (array.ndim() != 2 || array.shape(0) == 0 || size_t(array.shape(1)) != rows) {
    reject(what, " must have the shape (columns, ", rows, ").");
  }
  return {array.data(), rows};
}

template <class T>
std::span<const T> one_per_row(const Array<T>& array, size_t rows, const char* what) {
  if (array.ndim() != 1 || size_t(array.size()) != rows) {
    reject(what, " must have one entry for each of the ", rows, " rows.");
  }
  return span_of(array);
}

void check_values(const Targets& targets) {
  const auto check = [&](const char* what, Planes<const double> values, size_t columns,
                         FunctionRef<bool(double)> allowed) {
    const std::string refused = find_refused(targets, values, columns, allowed);
    if (!refused.empty()) reject("In ", what, targets.name, ", ", refused, ".");
  };
  const auto finite = [](double value) { return std::isfinite(value); };
  check("", targets.y, targets.columns, finite);
  check("the offset of ", targets.offsets, targets.offset_columns, finite);
  check("the weights of ", {targets.weights.data(), 0}, !targets.weights.empty(),
        [](double weight) { return weight > 0 && weight < kInfinity; });
}

std::span<const i64> checked_query_starts(const Array<i64>& array, size_t rows) {
  const std::span<const i64> starts = span_of(array);
  if (starts.empty() || starts.front() != 0 || starts.back() != i64(rows) ||
      std::adjacent_find(starts.begin(), starts.end(), std::greater_equal<>()) != starts.end()) {
    reject("query_starts must rise from 0 to the ", rows, " rows.");
  }
  return starts;
}

PyTargets make_targets(const Array<double>& y, const Optional<double>& weights,
                       const Optional<double>& offsets, const Optional<i64>& query_starts,
                       const Optional<i64>& row_numbers, std::string name) {
  if (y.ndim() != 2) reject("y must have the shape (columns, rows).");
  PyTargets targets;
  const auto keep = [&](const auto& array) -> const auto& {
    targets.owners.push_back(array);
    return array;
  };
  targets.name = std::move(name);
  targets.columns = size_t(y.shape(0));
  targets.rows = size_t(y.shape(1));
  targets.y = planes_of(keep(y), targets.rows, "y");
  if (weights) targets.weights = one_per_row(keep(*weights), targets.rows, "weights");
  if (row_numbers)
    targets.row_numbers = one_per_row(keep(*row_numbers), targets.rows, "row_numbers");
  if (query_starts) targets.query_starts = checked_query_starts(keep(*query_starts), targets.rows);
  if (offsets) {
    targets.offsets = planes_of(keep(*offsets), targets.rows, "offsets");
    targets.offset_columns = size_t(offsets->shape(0));
  }
  check_values(targets);
  return targets;
}

std::pair<Array<double>, Array<double>> as_pair(const py::object& result) {
  try {
    return result.cast<std::pair<Array<double>, Array<double>>>();
  } catch (const py::cast_error&) {
    reject("A custom loss must return a pair of arrays: the gradients and the hessians.");
  }
}

/// The engine copies and drops its configuration without the GIL, which a py::object forbids.
struct PythonLoss {
  std::shared_ptr<py::object> function;

  explicit PythonLoss(py::object callable)
      : function(new py::object(std::move(callable)), [](py::object* held) {
          const GilHeld gil;
          delete held;
        }) {}

  void operator()(RawScores scores, size_t outputs, size_t rows, Planes<double> gradients,
                  Planes<double> hessians) const {
    const GilHeld gil;
    Array<double> copy({outputs, rows});
    for (size_t k = 0; k < outputs; ++k)
      std::copy_n(scores[k], rows, copy.mutable_data() + k * rows);
    const auto [first, second] = as_pair((*function)(copy));
    for (const auto& [from, to] : {std::pair(&first, gradients), std::pair(&second, hessians)}) {
      if (size_t(from->size()) != outputs * rows) {
        reject("The custom loss returned ", from->size(), " derivatives for ", outputs * rows,
               " scores. It must return a gradient and a hessian for each.");
      }
      for (size_t k = 0; k < outputs; ++k) std::copy_n(from->data() + k * rows, rows, to[k]);
    }
  }
};

py::object get_custom(const LossConfig& config) {
  const auto* loss = config.custom.target<PythonLoss>();
  return loss == nullptr ? py::none() : *loss->function;
}

void set_custom(LossConfig& config, py::object callable) {
  config.custom = callable.is_none() ? CustomDerivatives() : PythonLoss(std::move(callable));
}

RawScores checked_scores(const Array<double>& scores, size_t outputs, size_t rows) {
  const RawScores planes = planes_of(scores, rows, "scores");
  if (size_t(scores.shape(0)) != outputs) reject("scores must have ", outputs, " outputs.");
  return planes;
}

std::vector<double> initial_scores(const LossConfig& config, const PyTargets& targets) {
  return make_objective(config, targets, solo())->initial_scores();
}

py::tuple loss_derivatives(const LossConfig& config, const PyTargets& targets,
                           const Array<double>& scores) {
  const auto objective = make_objective(config, targets, solo());
  const size_t outputs = objective->outputs(), rows = targets.rows;
  const RawScores planes = checked_scores(scores, outputs, rows);
  Array<double> gradients({outputs, rows}), hessians({outputs, rows});
  objective->begin_round(planes, 0);
  objective->derivatives({0, rows}, planes, {gradients.mutable_data(), rows},
                         {hessians.mutable_data(), rows});
  return py::make_tuple(gradients, hessians);
}

double evaluate_metric(const MetricConfig& config, const PyTargets& targets,
                       const Array<double>& scores, Link link, double link_scale, int threads) {
  const RawScores planes = planes_of(scores, targets.rows, "scores");
  const size_t outputs = size_t(scores.shape(0));
  double value = 0;
  run_engine(threads, [&] {
    value = make_metric(config, link, link_scale, targets, outputs, solo())->evaluate(planes);
  });
  return value;
}

}  // namespace

void bind_objective(py::module_& module) {
  py::class_<PyTargets>(module, "Targets")
      .def(py::init(&make_targets), "y"_a, "weights"_a = py::none(), "offsets"_a = py::none(),
           "query_starts"_a = py::none(), "row_numbers"_a = py::none(), "name"_a = "y")
      .def_readonly("rows", &Targets::rows)
      .def_readonly("columns", &Targets::columns);

  py::enum_<Convention>(module, "Convention")
      .value("lightgbm", Convention::lightgbm)
      .value("xgboost", Convention::xgboost)
      .value("sklearn", Convention::sklearn);

  py::class_<RelevanceGain>(module, "RelevanceGain")
      .def(py::init())
      .def_readwrite("exponential", &RelevanceGain::exponential)
      .def_readwrite("table", &RelevanceGain::table);

  py::class_<LossConfig>(module, "LossConfig")
      .def(py::init())
      .def_readwrite("name", &LossConfig::name)
      .def_readwrite("convention", &LossConfig::convention)
      .def_readwrite("classes", &LossConfig::classes)
      .def_readwrite("quantiles", &LossConfig::quantiles)
      .def_readwrite("huber_delta", &LossConfig::huber_delta)
      .def_readwrite("tweedie_power", &LossConfig::tweedie_power)
      .def_readwrite("poisson_damping", &LossConfig::poisson_damping)
      .def_readwrite("positive_weight", &LossConfig::positive_weight)
      .def_readwrite("start_from_average", &LossConfig::start_from_average)
      .def_readwrite("rank_truncation", &LossConfig::rank_truncation)
      .def_readwrite("rank_normalize", &LossConfig::rank_normalize)
      .def_readwrite("rank_by_distance", &LossConfig::rank_by_distance)
      .def_readwrite("rank_gain", &LossConfig::rank_gain)
      .def_property("custom", &get_custom, &set_custom);

  py::class_<MetricConfig>(module, "MetricConfig")
      .def(py::init())
      .def_readwrite("name", &MetricConfig::name)
      .def_readwrite("quantiles", &MetricConfig::quantiles)
      .def_readwrite("huber_delta", &MetricConfig::huber_delta)
      .def_readwrite("tweedie_power", &MetricConfig::tweedie_power)
      .def_readwrite("threshold", &MetricConfig::threshold)
      .def_readwrite("top", &MetricConfig::top)
      .def_readwrite("empty_query_score", &MetricConfig::empty_query_score)
      .def_readwrite("rank_gain", &MetricConfig::rank_gain);

  module.def("portable_log", [](double x) { return math::log(x); });
  module.def("initial_scores", &initial_scores, "config"_a, "targets"_a);
  module.def("loss_derivatives", &loss_derivatives, "config"_a, "targets"_a, "scores"_a);
  module.def("evaluate_metric", &evaluate_metric, "config"_a, "targets"_a, "scores"_a, "link"_a,
             "link_scale"_a = 1.0, "threads"_a = 1);
}

}  // namespace bocage
