// Checks a model that came from outside. One that passes can be walked with no further checks.
#pragma once

#include "model/ensemble.h"

namespace bocage {

/// Rejects the tree unless its arrays agree in size, every index is in range, and the nodes form
/// one tree: each but the root has exactly one parent, which comes before it.
void validate(const Tree& tree);

/// Rejects the ensemble unless every tree is valid and keeps to its features and outputs.
void validate(const Ensemble& ensemble);

}  // namespace bocage
