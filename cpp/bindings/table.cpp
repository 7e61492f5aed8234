#include "common.h"

namespace bocage {

void bind_table(py::module_&) {}

}  // namespace bocage
