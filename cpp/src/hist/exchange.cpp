#include "hist/exchange.h"

namespace bocage {

Range features_of_rank(std::span<const FeatureBins> features, size_t rank, size_t ranks) {
  // A feature costs its bins to scan and its column to build; the constant stands for the column.
  const auto cost = [](const FeatureBins& bins) { return size_t{bins.size()} + 256; };
  size_t total = 0;
  for (const FeatureBins& bins : features) total += cost(bins);
  const Range share = share_of(total, rank, ranks);
  Range own;
  size_t before = 0;
  for (const FeatureBins& bins : features) {
    const size_t middle = before + cost(bins) / 2;
    own.begin += middle < share.begin;
    own.end += middle < share.end;
    before += cost(bins);
  }
  return own;
}

HistogramExchange::HistogramExchange(const HistogramLayout& layout, Collective& ranks)
    : ranks_(ranks), slots_(layout.matrix.features.size()) {
  for (const Tile& tile : layout.tiles) {
    for (size_t i = 0; i < tile.features.size(); ++i) {
      const FeatureSlots& feature = tile.features[i];
      const size_t first = tile.slots.begin + feature.first;
      const size_t next =
          i + 1 < tile.features.size() ? tile.features[i + 1].first : tile.slots.size();
      slots_[feature.feature] = {first, feature.size, next - feature.first - feature.size};
    }
  }
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    owned_.push_back(features_of_rank(layout.matrix.features, rank, ranks.size()));
  }
}

template <class Visitor>
void HistogramExchange::for_each_array(size_t rank, std::span<const Histogram> histograms,
                                       std::span<const u8> features, const Visitor& visit) const {
  for (const Histogram& histogram : histograms) {
    for (size_t feature = owned_[rank].begin; feature < owned_[rank].end; ++feature) {
      if (!features.empty() && !features[feature]) continue;
      const auto [first, size, padding] = slots_[feature];
      if (size == 0) continue;
      visit(std::span(histogram.gradient + first, size), padding);
      visit(std::span(histogram.hessian_rows + first, size), padding);
    }
  }
}

void HistogramExchange::merge(std::span<const Histogram> histograms, std::span<const u8> features) {
  sent_.clear();
  std::vector<size_t> counts;
  for (size_t rank = 0; rank < ranks_.size(); ++rank) {
    const size_t before = sent_.size();
    for_each_array(rank, histograms, features, [&](std::span<i64> sums, size_t) {
      sent_.insert(sent_.end(), sums.begin(), sums.end());
    });
    counts.push_back(sent_.size() - before);
  }
  received_.resize(counts[ranks_.rank()]);
  ranks_.reduce_scatter(sent_, counts, received_);
  const i64* next = received_.data();
  for_each_array(ranks_.rank(), histograms, features, [&](std::span<i64> sums, size_t padding) {
    std::copy_n(next, sums.size(), sums.begin());
    // A scan crosses the padding, where this rank's own total would pass for a boundary.
    std::fill_n(sums.data() + sums.size(), padding, sums.back());
    next += sums.size();
  });
}

}  // namespace bocage
