#include "common.h"

namespace bocage {

void bind_booster(py::module_&) {}

}  // namespace bocage
