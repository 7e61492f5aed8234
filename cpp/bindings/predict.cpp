#include "common.h"
#include "predict/predictor.h"

namespace bocage {
namespace {

using Rounds = std::pair<size_t, size_t>;
using Scores = py::array_t<double, py::array::c_style>;

struct PyPredictor : Predictor {
  explicit PyPredictor(std::shared_ptr<Ensemble> model) : Predictor(*model), owner(model) {}

  std::shared_ptr<Ensemble> owner;
};

Range checked_rounds(const Ensemble& ensemble, const Table& table, Rounds rounds) {
  if (table.features != ensemble.features) {
    reject("X has ", table.features, " features, but the model takes ", ensemble.features, ".");
  }
  if (rounds.first > rounds.second || rounds.second > ensemble.rounds()) {
    reject("Rounds ", rounds.first, " to ", rounds.second, " lie outside the model's ",
           ensemble.rounds(), ".");
  }
  return {rounds.first, rounds.second};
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
  double* cells = answers.mutable_data();
  run_engine(threads, [&] { predictor.predict(table, request, cells); });
  return answers;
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
  i32* cells = leaves.mutable_data();
  run_engine(threads, [&] { predictor.find_leaves(table, range, cells); });
  return leaves;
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
      .def_property_readonly("outputs",
                             [](const PyPredictor& self) { return self.ensemble().outputs(); })
      .def("predict", predict, "table"_a, "rounds"_a, "answer"_a, "offsets"_a, "threads"_a)
      .def("add_trees", add_trees, "table"_a, "rounds"_a, "scores"_a.noconvert(), "threads"_a)
      .def("answers_from", answers_from, "raw"_a, "answer"_a)
      .def("find_leaves", find_leaves, "table"_a, "rounds"_a, "threads"_a);
}

}  // namespace bocage
