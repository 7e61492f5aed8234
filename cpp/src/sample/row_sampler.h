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

class RowSampler {
 public:
  RowSampler(const SampleConfig& config, u64 seed, RowPlace place, Collective& ranks)
      : config_(config), seed_(seed), place_(place), ranks_(ranks) {}

  /// `copy` tells apart the samples of one round. The result lasts until the next call.
  RowSample draw(size_t round, size_t copy, const Gradients& gradients);

 private:
  RowSample draw_by_importance(u64 key, const Gradients& gradients);

  SampleConfig config_;
  u64 seed_;
  RowPlace place_;
  Collective& ranks_;
  Buffer<u8> sampled_;
  Buffer<float> weights_;
};

}  // namespace bocage
