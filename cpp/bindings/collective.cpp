#include "common.h"

namespace bocage {

void bind_collective(py::module_&) {}

}  // namespace bocage
