#include "common.h"

namespace bocage {

void bind_forest(py::module_&) {}

}  // namespace bocage
