#include "comm/collective.h"

#include "common.h"

namespace bocage {

void bind_collective(py::module_& module) { py::class_<Collective>(module, "Collective"); }

}  // namespace bocage
