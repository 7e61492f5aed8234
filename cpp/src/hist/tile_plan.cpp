#include "hist/tile_plan.h"

namespace bocage {
namespace {

constexpr size_t kPassBytes = 64 * 1024;
constexpr size_t kSliceSlots = 1024;

bool in_use(std::span<const u8> features, u32 feature) {
  return features.empty() || features[feature];
}

std::vector<Pass> cut_passes(const Tile& tile, std::span<const u32> columns,
                             size_t accumulator_bytes) {
  size_t bytes = 0;
  for (const u32 column : columns) bytes += tile.columns[column].codes * accumulator_bytes;
  const bool is_contiguous =
      !columns.empty() && columns.back() - columns.front() == columns.size() - 1;
  const size_t count =
      std::max(divide_up(columns.size(), is_contiguous ? kMostByteColumns : kWidestListedPass),
               tile.code_bytes == 1 ? divide_up(bytes, kPassBytes) : 0);
  std::vector<Pass> passes(count);
  for (size_t i = 0; i < count; ++i) {
    Pass& pass = passes[i];
    pass.is_contiguous = is_contiguous;
    const Range own = share_of(columns.size(), i, count);
    for (const u32 column : columns.subspan(own.begin, own.size())) {
      pass.columns.push_back(column);
      pass.first_accumulators.push_back(u32(pass.accumulators));
      pass.accumulators += tile.code_bytes == 1 ? kAccumulatorsPerByte : tile.columns[column].codes;
    }
  }
  return passes;
}

/// A gathered feature is built whether or not it is in use, so it stays in its slice.
void cut_slices(TilePlan& plan, std::span<const FeatureBins> bins, const TreeConfig& config,
                std::span<const u8> features) {
  const Tile& tile = *plan.tile;
  for (size_t i = 0; i < tile.features.size(); ++i) {
    const FeatureSlots& slots = tile.features[i];
    const u32 feature = slots.feature;
    if (i < tile.direct_count ? !in_use(features, feature) : !plan.gathers) continue;
    const bool continues = !plan.slices.empty() && plan.slices.back().features.end == i &&
                           plan.slices.back().slots.size() < kSliceSlots - 8 &&
                           tile.features[i - 1].feature < feature;
    if (!continues) plan.slices.push_back({{i, i}, {slots.first, slots.first}});
    Slice& slice = plan.slices.back();
    slice.features.end = i + 1;
    slice.slots.end = i + 1 < tile.features.size() ? tile.features[i + 1].first : tile.slots.size();
    slice.is_plain &= !bins[feature].is_categorical() && !bins[feature].has_missing &&
                      !config.random_thresholds && config.direction(feature) == 0;
  }
  for (const Slice& slice : plan.slices) plan.slots += slice.slots.size();
}

}  // namespace

std::vector<TilePlan> plan_tiles(const HistogramLayout& layout, const TreeConfig& config,
                                 std::span<const u8> features, size_t accumulator_bytes) {
  std::vector<TilePlan> plans;
  const auto is_used = [&](u32 feature) { return in_use(features, feature); };
  for (const Tile& tile : layout.tiles) {
    std::vector<u32> columns;
    for (u32 column = 0; column < tile.columns.size(); ++column) {
      const auto& members = tile.columns[column].source->features;
      if (std::any_of(members.begin(), members.end(), is_used)) columns.push_back(column);
    }
    TilePlan plan;
    plan.tile = &tile;
    plan.passes = cut_passes(tile, columns, accumulator_bytes);
    plan.gathers =
        std::any_of(tile.features.begin() + std::ptrdiff_t(tile.direct_count), tile.features.end(),
                    [&](auto slots) { return is_used(slots.feature); });
    plan.additions_per_row = tile.is_sparse() ? tile.additions_per_row : double(columns.size());
    cut_slices(plan, layout.matrix.features, config, features);
    if (!plan.slices.empty()) plans.push_back(std::move(plan));
  }
  return plans;
}

}  // namespace bocage
