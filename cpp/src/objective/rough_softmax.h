// The softmax loss's derivatives with exponentials in single precision, which takes half the
// time. With vector leaves they are most of a round's work.
#pragma once

#include "objective/derivatives.h"

namespace bocage {

/// `rows` are those of the first class. Each further class lies one stride on.
struct ClassRows {
  LossRows rows;
  size_t classes;
  size_t score_stride;
  size_t stride;  // of the gradients, and of the hessians
};

BOCAGE_KERNEL(void, rough_softmax_derivatives, (const ClassRows& all, double hessian_factor));

}  // namespace bocage
