#include "common.h"

namespace bocage {

void bind_model(py::module_&) {}

}  // namespace bocage
