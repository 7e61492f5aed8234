// All the trees of a model as a few long arrays, as the model file stores them.
#pragma once

#include "common.h"
#include "model/tree.h"

namespace bocage {

py::dict pack_trees(const std::vector<Tree>& trees);

/// Checks that the arrays divide into trees. The trees themselves are still to be validated.
std::vector<Tree> unpack_trees(const py::dict& arrays);

}  // namespace bocage
