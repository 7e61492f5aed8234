// Targets, and the settings of losses and metrics. Losses and metrics themselves are bound too,
// so that they can be checked without a model.
#include "objective/objective.h"

#include <cmath>
#include <optional>

#include "base/math.h"
#include "common.h"
#include "metric/metric.h"
#include "objective/link.h"
#include "objective/loss_traits.h"
#include "objective/risk_sets.h"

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
  check("", targets.y, targets.are_times ? 1 : targets.columns, finite);
  for (size_t row = 0; targets.are_times && row < targets.rows; ++row) {
    if (targets.y[0][row] >= 0 && targets.y[1][row] >= targets.y[0][row]) continue;
    reject(targets.name, " must hold a lower and an upper bound on each time, from 0.");
  }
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
                       const Optional<i64>& row_numbers, std::string name,
                       const Optional<double>& given_weights, bool are_times) {
  if (y.ndim() != 2 || (are_times && y.shape(0) != 2))
    reject("y must have the shape (columns, rows).");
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
  if (given_weights) {
    targets.given_weights = one_per_row(keep(*given_weights), targets.rows, "given_weights");
  }
  targets.are_times = are_times;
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

/// Breslow's estimate for a score of 0: the times of events, and the hazard at each.
py::tuple baseline_hazard(const PyTargets& targets, const Array<double>& scores) {
  RiskSets sets(targets, "The cox loss", solo());
  const auto totals = sets.total_risks(one_per_row(scores, targets.rows, "scores").data());
  Array<double> hazards(py::ssize_t(totals.size()));
  for (size_t set = 0; set < totals.size(); ++set) {
    hazards.mutable_data()[set] = sets.events()[set] / totals[set];
  }
  return py::make_tuple(Array<double>(py::ssize_t(totals.size()), sets.times().data()), hazards);
}

std::vector<double> link_row(Link link, double link_scale, std::vector<double> scores) {
  const Planes<double> planes{scores.data(), 1};
  apply_link(link, link_scale, scores.size(), 1, planes, planes);
  return scores;
}

}  // namespace

void bind_objective(py::module_& module) {
  py::class_<PyTargets>(module, "Targets")
      .def(py::init(&make_targets), "y"_a, "weights"_a = py::none(), "offsets"_a = py::none(),
           "query_starts"_a = py::none(), "row_numbers"_a = py::none(), "name"_a = "y",
           "given_weights"_a = py::none(), "are_times"_a = false)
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

  py::enum_<Noise>(module, "Noise")
      .value("normal", Noise::normal)
      .value("logistic", Noise::logistic)
      .value("extreme", Noise::extreme);

  py::enum_<ScoreMeaning>(module, "ScoreMeaning")
      .value("plain", ScoreMeaning::plain)
      .value("log_odds", ScoreMeaning::log_odds)
      .value("log_hazard", ScoreMeaning::log_hazard);

  py::enum_<TargetKind>(module, "TargetKind")
      .value("numbers", TargetKind::numbers)
      .value("shares", TargetKind::shares)
      .value("two_classes", TargetKind::two_classes)
      .value("classes", TargetKind::classes)
      .value("relevance", TargetKind::relevance)
      .value("times", TargetKind::times);

  py::class_<LossTraits>(module, "LossTraits")
      .def_readonly("targets", &LossTraits::targets)
      .def_readonly("link", &LossTraits::link)
      .def_readonly("link_scale", &LossTraits::link_scale)
      .def_readonly("settings", &LossTraits::settings)
      .def_readonly("counterpart", &LossTraits::counterpart)
      .def_readonly("scores", &LossTraits::scores)
      .def("outputs_for", &LossTraits::outputs_for, "target_columns"_a);

  py::class_<LossShape>(module, "LossShape")
      .def_readwrite("quantiles", &LossShape::quantiles)
      .def_readwrite("huber_delta", &LossShape::huber_delta)
      .def_readwrite("fair_width", &LossShape::fair_width)
      .def_readwrite("tweedie_power", &LossShape::tweedie_power)
      .def_readwrite("aft_noise", &LossShape::aft_noise)
      .def_readwrite("aft_scale", &LossShape::aft_scale)
      .def_readwrite("rank_gain", &LossShape::rank_gain);

  py::class_<LossConfig, LossShape>(module, "LossConfig")
      .def(py::init())
      .def_property_readonly("traits", &loss_traits)
      .def_readwrite("name", &LossConfig::name)
      .def_readwrite("convention", &LossConfig::convention)
      .def_readwrite("classes", &LossConfig::classes)
      .def_readwrite("steepness", &LossConfig::steepness)
      .def_readwrite("fits_roots", &LossConfig::fits_roots)
      .def_readwrite("shortens_softmax_steps", &LossConfig::shortens_softmax_steps)
      .def_readwrite("seed", &LossConfig::seed)
      .def_readwrite("poisson_damping", &LossConfig::poisson_damping)
      .def_readwrite("positive_weight", &LossConfig::positive_weight)
      .def_readwrite("start_from_average", &LossConfig::start_from_average)
      .def_readwrite("rank_truncation", &LossConfig::rank_truncation)
      .def_readwrite("rank_normalize", &LossConfig::rank_normalize)
      .def_readwrite("rank_by_distance", &LossConfig::rank_by_distance)
      .def_property("custom", &get_custom, &set_custom);

  py::class_<MetricConfig, LossShape>(module, "MetricConfig")
      .def(py::init())
      .def(py::init([](const LossConfig& loss) {
             MetricConfig config;
             static_cast<LossShape&>(config) = loss;
             config.scores = loss_traits(loss).scores;
             return config;
           }),
           "loss"_a)
      .def_readwrite("name", &MetricConfig::name)
      .def_readwrite("threshold", &MetricConfig::threshold)
      .def_readwrite("top", &MetricConfig::top)
      .def_readwrite("empty_query_score", &MetricConfig::empty_query_score)
      .def_readwrite("confusion_costs", &MetricConfig::confusion_costs);

  module.def("portable_log", [](double x) { return math::log(x); });
  module.attr("LEAST_GAP") = kLeastGap;
  module.def("apply_link", &link_row, "link"_a, "link_scale"_a, "scores"_a);
  module.def("invert_link", &invert_link, "link"_a, "link_scale"_a, "predictions"_a);
  module.def("baseline_hazard", &baseline_hazard, "targets"_a, "scores"_a);
  module.def("initial_scores", &initial_scores, "config"_a, "targets"_a);
  module.def("loss_derivatives", &loss_derivatives, "config"_a, "targets"_a, "scores"_a);
  module.def("evaluate_metric", &evaluate_metric, "config"_a, "targets"_a, "scores"_a, "link"_a,
             "link_scale"_a = 1.0, "threads"_a = 1);
}

}  // namespace bocage
