#include "common.h"
#include "explain/interventional.h"
#include "explain/partial_dependence.h"
#include "explain/shap.h"
#include "predict/predictor.h"

namespace bocage {
namespace {

using Rounds = std::pair<size_t, size_t>;
using Scores = py::array_t<double, py::array::c_style>;

struct PyPredictor : Predictor {
  explicit PyPredictor(std::shared_ptr<Ensemble> model) : Predictor(*model), owner(model) {}

  std::shared_ptr<Ensemble> owner;
};

Range checked_rounds(const Ensemble& ensemble, Rounds rounds) {
  if (rounds.first > rounds.second || rounds.second > ensemble.rounds()) {
    reject("Rounds ", rounds.first, " to ", rounds.second, " lie outside the model's ",
           ensemble.rounds(), ".");
  }
  return {rounds.first, rounds.second};
}

Range checked_rounds(const Ensemble& ensemble, const Table& table, Rounds rounds) {
  if (table.features != ensemble.features) {
    reject("X has ", table.features, " features, but the model takes ", ensemble.features, ".");
  }
  return checked_rounds(ensemble, rounds);
}

/// Waking other threads costs more than a small batch does.
int useful_threads(const Ensemble& ensemble, const Table& table, int threads) {
  constexpr size_t kSmallBatch = 2'000;
  return table.rows * (ensemble.trees.size() + ensemble.features / 16) < kSmallBatch ? 1 : threads;
}

void check_planes(const py::array& planes, size_t outputs, size_t rows) {
  if (planes.ndim() != 2 || size_t(planes.shape(0)) != outputs || size_t(planes.shape(1)) != rows) {
    reject("Expected scores of shape (", outputs, ", ", rows, ").");
  }
}

Scores predict(const PyPredictor& predictor, const PyTable& table, Rounds rounds, Answer answer,
               const std::optional<Array<double>>& offsets, int threads) {
  Request request{checked_rounds(predictor.ensemble(), table, rounds), answer, {}};
  if (offsets) {
    check_planes(*offsets, predictor.ensemble().outputs(), table.rows);
    request.offsets = {offsets->data(), table.rows};
  }
  Scores answers({table.rows, predictor.width(answer)});
  double* out = answers.mutable_data();
  run_engine(useful_threads(predictor.ensemble(), table, threads),
             [&] { predictor.predict(table, request, out); });
  return answers;
}

/// None unless `array` is one row of floats or doubles, as wide as the model.
py::object predict_row(const PyPredictor& predictor, const py::array& array, Answer answer) {
  const size_t features = predictor.ensemble().features;
  if (array.ndim() != 2 || array.shape(0) != 1 || size_t(array.shape(1)) != features) {
    return py::none();
  }
  const bool doubles = py::isinstance<py::array_t<double>>(array);
  if (!doubles && !py::isinstance<py::array_t<float>>(array)) return py::none();
  std::vector<double> row(features);
  const Column cells{array.data(), array.strides(1), doubles ? NumberType::f64 : NumberType::f32};
  cells.read(Range{0, features}, row.data());
  Scores answers({size_t{1}, predictor.width(answer)});
  predictor.predict_row(row.data(), answer, answers.mutable_data());
  return py::object(std::move(answers));
}

void add_trees(const PyPredictor& predictor, const PyTable& table, Rounds rounds, Scores scores,
               int threads) {
  const Range range = checked_rounds(predictor.ensemble(), table, rounds);
  check_planes(scores, predictor.ensemble().outputs(), table.rows);
  const Planes<double> planes{scores.mutable_data(), table.rows};
  run_engine(threads, [&] { predictor.add_trees(table, range, planes); });
}

Scores answers_from(const PyPredictor& predictor, const Array<double>& raw, Answer answer) {
  const size_t rows = raw.ndim() == 2 ? raw.shape(1) : 0;
  check_planes(raw, predictor.ensemble().outputs(), rows);
  std::vector<double> scores(raw.data(), raw.data() + raw.size());
  Scores answers({rows, predictor.width(answer)});
  predictor.write_answers(answer, {scores.data(), rows}, rows, answers.mutable_data());
  return answers;
}

py::array_t<i32> find_leaves(const PyPredictor& predictor, const PyTable& table, Rounds rounds,
                             int threads) {
  const Range range = checked_rounds(predictor.ensemble(), table, rounds);
  py::array_t<i32> leaves({table.rows, range.size() * predictor.ensemble().trees_per_round});
  i32* out = leaves.mutable_data();
  run_engine(threads, [&] { predictor.find_leaves(table, range, out); });
  return leaves;
}

/// numpy's zeros come straight from the system, so features that no tree uses cost nothing.
Scores zeros(const std::vector<size_t>& shape) {
  return py::module_::import("numpy").attr("zeros")(shape);
}

Scores explain(const Ensemble& ensemble, const PyTable& table, Rounds rounds, bool pairs,
               int threads, bool only_used) {
  const Range range = checked_rounds(ensemble, table, rounds);
  std::vector<size_t> shape(pairs ? 4 : 3, table.features);
  if (only_used && !pairs) shape[1] = used_features(ensemble).size();
  shape.front() = table.rows;
  shape.back() = ensemble.outputs();
  Scores values = zeros(shape);
  double* out = values.mutable_data();
  run_engine(threads, [&] {
    if (pairs) return shap_interactions(ensemble, table, range, out);
    shap_values(ensemble, table, range, out, only_used);
  });
  return values;
}

Scores explain_against(const Ensemble& ensemble, const PyTable& table, const PyTable& background,
                       const Array<u32>& players, Rounds rounds, int threads) {
  checked_rounds(ensemble, background, rounds);
  const Range range = checked_rounds(ensemble, table, rounds);
  if (background.rows == 0) reject("background has no rows. Pass a sample of the population.");
  const auto is_feature = [&](u32 player) { return player < table.features; };
  if (size_t(players.size()) != table.features ||
      !std::ranges::all_of(span_of(players), is_feature)) {
    reject("Expected a player for each of ", table.features, " features.");
  }
  Scores values = zeros({table.rows, table.features, ensemble.outputs()});
  double* out = values.mutable_data();
  run_engine(threads, [&] {
    interventional_values(ensemble, table, background, span_of(players), range, out);
  });
  return values;
}

Scores expected(const Ensemble& ensemble, Rounds rounds) {
  const std::vector<double> scores = expected_scores(ensemble, checked_rounds(ensemble, rounds));
  return Scores(py::ssize_t(scores.size()), scores.data());
}

Scores depend_on(const Ensemble& ensemble, const std::vector<u32>& features,
                 const Array<double>& points) {
  std::vector<double> sums;
  run_engine(1, [&] { sums = partial_dependence(ensemble, features, span_of(points)); });
  return Scores({sums.size() / ensemble.outputs(), ensemble.outputs()}, sums.data());
}

}  // namespace

void bind_predict(py::module_& module) {
  py::enum_<Answer>(module, "Answer")
      .value("raw", Answer::raw)
      .value("linked", Answer::linked)
      .value("probabilities", Answer::probabilities);

  py::class_<PyPredictor>(module, "Predictor")
      .def(py::init<std::shared_ptr<Ensemble>>(), "ensemble"_a.none(false))
      .def_property_readonly("rounds",
                             [](const PyPredictor& self) { return self.ensemble().rounds(); })
      .def("predict", predict, "table"_a, "rounds"_a, "answer"_a, "offsets"_a, "threads"_a)
      .def("predict_row", predict_row, "array"_a, "answer"_a)
      .def("add_trees", add_trees, "table"_a, "rounds"_a, "scores"_a.noconvert(), "threads"_a)
      .def("answers_from", answers_from, "raw"_a, "answer"_a)
      .def("find_leaves", find_leaves, "table"_a, "rounds"_a, "threads"_a);

  module.def("shap_values", explain, "ensemble"_a, "table"_a, "rounds"_a, "pairs"_a, "threads"_a,
             "only_used"_a = false);
  module.def("interventional_values", explain_against, "ensemble"_a, "table"_a, "background"_a,
             "players"_a, "rounds"_a, "threads"_a);
  module.def("partial_dependence", depend_on, "ensemble"_a, "features"_a, "points"_a);
  module.def("used_features", used_features, "ensemble"_a);
  module.def("expected_scores", expected, "ensemble"_a, "rounds"_a);
}

}  // namespace bocage
