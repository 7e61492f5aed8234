#include "train/booster.h"

#include "common.h"
#include "train/refit.h"

namespace bocage {
namespace {

struct PyBooster {
  int threads;
  std::vector<py::object> owners;  // declared first, so they outlive the booster
  std::unique_ptr<Booster> booster;

  template <class Work>
  void run(const Work& work) {
    run_engine(threads, [&] { work(*booster); });
  }
};

Collective& or_solo(Collective* ranks) { return ranks != nullptr ? *ranks : solo(); }

/// Visits the Tables that `make_tables()` yields, holding the GIL only to fetch each one.
void visit_batches(const py::function& make_tables, const Batches& expected, BatchVisitor visit) {
  const GilHeld gil;
  size_t first_row = 0;
  for (const py::handle item : make_tables()) {
    const auto& batch = item.cast<const PyTable&>();
    if (batch.features != expected.categories.size()) {
      reject("A batch has ", batch.features, " features, but the first had ",
             expected.categories.size(), ".");
    }
    first_row += batch.rows;
    if (first_row > expected.rows) break;
    const GilReleased released;
    visit(batch, first_row - batch.rows);
  }
  if (first_row != expected.rows) {
    reject("The batches held ", expected.rows, " rows in one pass and another number in the next. ",
           "The function must give the same rows each time it is called.");
  }
}

std::unique_ptr<Dataset> bin_batches(const py::function& make_tables, size_t rows,
                                     std::vector<u32> categories, const BinningConfig& binning,
                                     int threads, Collective* ranks) {
  Batches batches{rows, std::move(categories), {}};
  batches.for_each = [&](BatchVisitor visit) { visit_batches(make_tables, batches, visit); };
  std::unique_ptr<Dataset> data;
  run_engine(threads, [&] { data = std::make_unique<Dataset>(batches, binning, or_solo(ranks)); });
  return data;
}

template <class... Objects>
void keep(PyBooster& self, Objects*... objects) {
  (self.owners.push_back(py::cast(objects, py::return_value_policy::reference)), ...);
}

PyBooster make_booster(Dataset& data, const PyTargets& targets, const BoostConfig& config,
                       int threads, const Ensemble* init, Collective* ranks) {
  PyBooster self{threads, {}, {}};
  keep(self, &data, &targets);
  if (ranks != nullptr) keep(self, ranks);
  run_engine(threads, [&] {
    self.booster = std::make_unique<Booster>(data, targets, config, init, or_solo(ranks));
  });
  self.threads = int(self.booster->useful_threads());
  return self;
}

py::array_t<double> copy_scores(PyBooster& self, size_t set) {
  Scores& scores = self.booster->scores(set);
  const size_t outputs = self.booster->model().outputs();
  py::array_t<double> copy({outputs, scores.rows()});
  for (size_t output = 0; output < outputs; ++output) {
    std::copy_n(scores.planes()[output], scores.rows(),
                copy.mutable_data() + output * scores.rows());
  }
  return copy;
}

std::shared_ptr<Ensemble> refitted(const Ensemble& model, const Dataset& data,
                                   const PyTargets& targets, const BoostConfig& boosting,
                                   double decay, std::vector<double> rates, bool refits_base,
                                   bool renews_statistics, int threads) {
  const RefitConfig config{decay, std::move(rates), refits_base, renews_statistics};
  const auto result = std::make_shared<Ensemble>();
  run_engine(threads, [&] { *result = refit(model, data, targets, boosting, config); });
  return result;
}

py::array_t<double> copy_loss_curve(const PyBooster& self) {
  const LossCurve* curve = self.booster->loss_curve();
  if (curve == nullptr) return py::array_t<double>(std::vector<size_t>{0, 2});
  return py::array_t<double>({curve->points().size(), size_t{2}}, curve->points()[0].data());
}

/// Whether no tree of the last round has a split.
bool has_stalled(const PyBooster& self) {
  const Ensemble& model = self.booster->model();
  const size_t count = std::min<size_t>(model.trees_per_round, model.trees.size());
  return count > 0 && std::all_of(model.trees.end() - count, model.trees.end(),
                                  [](const Tree& tree) { return tree.feature.size() == 1; });
}

}  // namespace

void bind_booster(py::module_& module) {
  py::class_<Dataset>(module, "Dataset")
      .def(py::init<const PyTable&, std::vector<u32>, const BinningConfig&>(), "table"_a,
           "categories"_a, "binning"_a, py::keep_alive<1, 2>())
      .def_static("from_batches", &bin_batches, "make_tables"_a, "rows"_a, "categories"_a,
                  "binning"_a, "threads"_a, "ranks"_a = py::none())
      .def_property_readonly("rows", &Dataset::rows);

  py::class_<PyBooster>(module, "Booster")
      .def(py::init(&make_booster), "dataset"_a, "targets"_a, "config"_a, "threads"_a,
           "init"_a = py::none(), "ranks"_a = py::none())
      .def(
          "add_validation",
          [](PyBooster& self, const PyTable& table, const PyTargets& targets) {
            keep(self, &table, &targets);
            size_t set = 0;
            self.run([&](Booster& booster) { set = booster.add_validation(table, targets); });
            return set;
          },
          "table"_a, "targets"_a)
      .def(
          "add_metric",
          [](PyBooster& self, size_t set, const MetricConfig& metric) {
            self.run([&](Booster& booster) { booster.add_metric(set, metric); });
          },
          "set"_a, "metric"_a)
      .def(
          "run",
          [](PyBooster& self, size_t rounds) {
            self.run([&](Booster& booster) {
              for (size_t round = 0; round < rounds; ++round) booster.run_round();
            });
          },
          "rounds"_a)
      .def(
          "evaluate",
          [](PyBooster& self, size_t set) {
            std::vector<double> values;
            self.run([&](Booster& booster) { values = booster.evaluate(set); });
            return values;
          },
          "set"_a)
      .def("scores", &copy_scores, "set"_a)
      .def_property_readonly("loss_curve", &copy_loss_curve)
      .def_property(
          "learning_rate", [](const PyBooster& self) { return self.booster->learning_rate(); },
          [](PyBooster& self, double rate) { self.booster->set_learning_rate(rate); })
      .def_property_readonly("rounds", [](const PyBooster& self) { return self.booster->rounds(); })
      .def_property_readonly("has_stalled", &has_stalled)
      .def("ensemble",
           [](const PyBooster& self) { return std::make_shared<Ensemble>(self.booster->model()); });

  module.def("refit", &refitted, "ensemble"_a, "dataset"_a, "targets"_a, "config"_a, py::kw_only(),
             "decay"_a, "rates"_a, "refits_base"_a, "renews_statistics"_a, "threads"_a);
}

}  // namespace bocage
