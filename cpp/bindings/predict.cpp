#include "common.h"

namespace bocage {

void bind_predict(py::module_&) {}

}  // namespace bocage
