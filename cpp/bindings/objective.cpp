#include "common.h"

namespace bocage {

void bind_objective(py::module_&) {}

}  // namespace bocage
