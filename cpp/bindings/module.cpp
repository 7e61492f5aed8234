#include "base/isa.h"
#include "base/limits.h"
#include "base/parallel_statistics.h"
#include "common.h"

namespace bocage {
void bind_encode(py::module_& module);
}

using namespace bocage;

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
  module.def("barriers_and_shared_seconds", [] {
    const auto [barriers, seconds] = parallel_statistics();
    return std::pair(barriers, seconds);
  });

  bind_table(module);
  bind_encode(module);
  bind_model(module);
  bind_collective(module);
  bind_objective(module);
  bind_config(module);
  bind_booster(module);
  bind_forest(module);
  bind_predict(module);
}
