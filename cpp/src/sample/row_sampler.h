// Choosing the rows of a round. A row's draw depends on the seed, the round and its global
// position.
#pragma once

#include "sample/sample_config.h"
#include "stats/gradients.h"

namespace bocage {

struct RowSample {
  std::span<const u8> sampled;  // empty if every row is
  /// Where rows had unequal chances: 1 / chance for a sampled row, and 0 for the others.
  const float* weights = nullptr;
};

/// What some samples need to know of this rank's rows.
struct RowTraits {
  const double* targets = nullptr;
  std::span<const i64> query_starts;
};

class RowSampler {
 public:
  RowSampler(const SampleConfig& config, u64 seed, RowPlace place, RowTraits traits,
             Collective& ranks)
      : config_(config), seed_(seed), place_(place), traits_(traits), ranks_(ranks) {}

  /// `copy` tells apart the samples of one round. The result lasts until the next call.
  RowSample draw(size_t round, size_t copy, const Gradients& gradients);

 private:
  RowSample draw_uniformly(u64 key, size_t rows);
  RowSample draw_by_importance(u64 key, const Gradients& gradients);

  SampleConfig config_;
  u64 seed_;
  RowPlace place_;
  RowTraits traits_;
  Collective& ranks_;
  Buffer<u8> sampled_;
  Buffer<float> weights_;
};

}  // namespace bocage
