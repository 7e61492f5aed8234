#include "common.h"

namespace bocage {

void bind_config(py::module_&) {}

}  // namespace bocage
