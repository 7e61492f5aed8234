#include "data/routing.h"

#include "data/bin_split.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 4096;

/// Partitions one block of rows node by node, within the cache.
void route_block(const Tree& tree, std::span<const BinSplit> splits, Range block,
                 std::span<const u8> skipped, u8* marks, u32* leaf_of_row) {
  RowItem items[kBlockRows], spare[kBlockRows + 8];
  size_t count = 0;
  for (size_t row = block.begin; row < block.end; ++row) {
    items[count] = {u32(row), 0, 0};
    count += skipped.empty() || !skipped[row];
  }
  std::vector<std::pair<size_t, Range>> waiting{{0, {0, count}}};
  while (!waiting.empty()) {
    const auto [node, place] = waiting.back();
    waiting.pop_back();
    const size_t child = tree.child[node];
    if (tree.is_leaf(node)) {
      for (size_t i = place.begin; i < place.end; ++i) leaf_of_row[items[i].row] = u32(child);
      continue;
    }
    const auto places =
        splits[node].divide(items, place, tree.count[child + 1] > tree.count[child], marks, spare);
    for (const size_t side : {0, 1}) {
      if (places[side].size() > 0) waiting.emplace_back(child + side, places[side]);
    }
  }
}

}  // namespace

bool route_rows(const BinnedMatrix& matrix, const Tree& tree, std::span<const u8> skipped,
                std::span<u32> leaf_of_row) {
  std::vector<BinSplit> splits(tree.size());
  for (size_t node = 0; node < tree.size(); ++node) {
    if (tree.is_leaf(node)) continue;
    std::optional<BinSplit> split = BinSplit::of_node(matrix, tree, node);
    if (!split) return false;
    splits[node] = std::move(*split);
  }
  Buffer<u8> marks(matrix.sparse.empty() ? 0 : matrix.rows);
  parallel_blocks(matrix.rows, kBlockRows, [&](Range block, size_t) {
    route_block(tree, splits, block, skipped, marks.data(), leaf_of_row.data());
  });
  return true;
}

}  // namespace bocage
