#include "objective/link.h"

#include "base/math.h"
#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

/// Works across a run of rows at a time, so that every loop is over neighbouring numbers.
void softmax(size_t classes, size_t rows, Planes<const double> scores, Planes<double> shares) {
  constexpr size_t kRun = 256;
  double largest[kRun], total[kRun];
  for (size_t begin = 0; begin < rows; begin += kRun) {
    const size_t count = std::min(kRun, rows - begin);
    std::fill_n(largest, count, -kInfinity);
    std::fill_n(total, count, 0.0);
    for (size_t k = 0; k < classes; ++k) {
      const double* score = scores[k] + begin;
      for (size_t i = 0; i < count; ++i) largest[i] = math::max(largest[i], score[i]);
    }
    for (size_t k = 0; k < classes; ++k) {
      const double* score = scores[k] + begin;
      double* share = shares[k] + begin;
      for (size_t i = 0; i < count; ++i) total[i] += share[i] = math::exp(score[i] - largest[i]);
    }
    for (size_t i = 0; i < count; ++i) total[i] = 1 / total[i];
    for (size_t k = 0; k < classes; ++k) {
      double* share = shares[k] + begin;
      for (size_t i = 0; i < count; ++i) share[i] *= total[i];
    }
  }
}

/// An insertion sort of every row at once: moves output `last` down among the sorted ones before.
void insert_output(size_t last, size_t rows, Planes<double> values) {
  for (size_t output = last; output > 0; --output) {
    double* lower = values[output - 1];
    double* upper = values[output];
    for (size_t i = 0; i < rows; ++i) {
      const double a = lower[i], b = upper[i];
      lower[i] = math::min(a, b);
      upper[i] = math::max(b, a);
    }
  }
}

}  // namespace

void apply_link(Link link, double link_scale, size_t outputs, size_t rows,
                Planes<const double> scores, Planes<double> predictions) {
  if (link == Link::softmax) return softmax(outputs, rows, scores, predictions);
  for (size_t output = 0; output < outputs; ++output) {
    const double* score = scores[output];
    double* prediction = predictions[output];
    if (link == Link::logistic) {
      for (size_t i = 0; i < rows; ++i) prediction[i] = math::logistic(link_scale * score[i]);
    } else if (link == Link::exp) {
      for (size_t i = 0; i < rows; ++i) prediction[i] = math::exp(score[i]);
    } else if (link == Link::signed_square) {
      for (size_t i = 0; i < rows; ++i) prediction[i] = score[i] * std::fabs(score[i]);
    } else if (link == Link::softplus) {
      for (size_t i = 0; i < rows; ++i) prediction[i] = math::softplus(score[i]);
    } else if (link == Link::step) {
      for (size_t i = 0; i < rows; ++i) prediction[i] = score[i] > 0 ? 1.0 : 0.0;
    } else if (link == Link::gaps && output > 0) {
      const double* below = predictions[output - 1];
      for (size_t i = 0; i < rows; ++i) {
        prediction[i] = below[i] + (kLeastGap + math::softplus(score[i]));
      }
    } else if (prediction != score) {
      std::copy_n(score, rows, prediction);
    }
    if (link == Link::sorted) insert_output(output, rows, predictions);
  }
}

BOCAGE_SIMD_END
