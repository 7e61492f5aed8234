#include "base/cores.h"
#include "base/isa.h"
#include "base/limits.h"
#include "base/replay.h"
#include "common.h"

using namespace bocage;

namespace {

std::vector<size_t> usable_core_numbers() {
  const Cores cores = usable_cores();
  std::vector<size_t> numbers;
  for (size_t core = 0, count = cores.count(); numbers.size() < count; ++core) {
    if (cores[core]) numbers.push_back(core);
  }
  return numbers;
}

std::map<std::string, double> replay(const py::function& work, double barrier_per_core) {
  const Replay replay(barrier_per_core);
  work();
  const Projection projection = replay.so_far();
  return {{"serial_seconds", projection.serial_seconds},
          {"busy_seconds", projection.busy_seconds},
          {"idle_seconds", projection.idle_seconds},
          {"barrier_seconds", projection.barrier_seconds},
          {"barriers", double(projection.barriers)},
          {"work", projection.work}};
}

double barrier_seconds(int threads) {
  double seconds = 0;
  run_engine(threads, [&] { seconds = measure_barrier_seconds(); });
  return seconds;
}

/// Python's own `__reduce__` makes an instance of pybind11's base class, which ends the process.
py::tuple reduce(const py::object& self) {
  const py::type type = py::type::of(self);
  if (!py::hasattr(type, "__setstate__")) {
    throw py::type_error("cannot pickle '" + type.attr("__name__").cast<std::string>() +
                         "', which is a part of bocage's engine. Pickle the estimator instead.");
  }
  return py::make_tuple(py::module_::import("copyreg").attr("__newobj__"), py::make_tuple(type),
                        self.attr("__getstate__")());
}

/// Makes every class raise where tools that copy or store objects would crash the interpreter.
void guard_classes(const py::module_& module) {
  for (const auto [name, value] : py::dict(module.attr("__dict__"))) {
    if (!PyType_Check(value.ptr())) continue;
    auto* info = py::detail::get_type_info(reinterpret_cast<PyTypeObject*>(value.ptr()));
    if (info == nullptr) continue;
    if (!value.attr("__dict__").contains("__reduce__")) {
      value.attr("__reduce__") =
          py::cpp_function(reduce, py::name("__reduce__"), py::is_method(value));
    }
    // pybind11 calls this only for an object that a bare `__new__` made, and then uses raw memory.
    info->operator_new = [](size_t) -> void* {
      throw py::type_error("This part of bocage's engine was created without its __init__.");
    };
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.doc() = "The C++ engine of bocage. Private: its names may change in any release.";

  module.attr("COMPILER") =
#ifdef __clang__
      __VERSION__;
#else
      "GCC " __VERSION__;
#endif
  module.attr("ISA") = isa_name(active_isa());
  module.attr("HAS_OPENMP") = has_openmp();
  module.attr("MAX_ROWS") = kMaxRows;
  module.attr("MAX_FEATURES") = kMaxFeatures;
  module.attr("MAX_OUTPUTS") = kMaxOutputs;
  module.attr("MAX_BINS") = kMaxBins;
  module.attr("MAX_CATEGORIES") = kMaxCategories;
  module.attr("MAX_DEPTH") = kMaxDepth;
  module.attr("MAX_THREADS") = kMaxThreads;
  module.def("openmp_thread_limit", &openmp_thread_limit);
  module.def("usable_cores", &usable_core_numbers, "Empty where the system does not say.");
  module.def(
      "replay", &replay, "work"_a, "barrier_per_core"_a,
      "Calls `work`, and projects a booster's time onto as many ideal cores as it has threads.");
  module.def("barrier_seconds", &barrier_seconds, "threads"_a);

  py::module_::import("atexit").attr("register")(
      py::cpp_function([] { is_exiting_thread = true; }));

  bind_table(module);
  bind_model(module);
  bind_encode(module);
  bind_derived(module);
  bind_collective(module);
  bind_mpi(module);
  bind_objective(module);
  bind_config(module);
  bind_booster(module);
  bind_forest(module);
  bind_predict(module);
  guard_classes(module);
}
