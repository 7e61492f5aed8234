#include "data/routing.h"

#include "data/row_test.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 8192;

/// Partitions one block of rows node by node, within the cache.
class BlockRouter {
 public:
  void route(const Tree& tree, std::span<const RowTest> tests, Range block,
             std::span<const u8> skipped, u32* leaf_of_row) {
    rows_.resize(2 * kBlockRows);
    marks_.resize(kBlockRows);
    size_t count = 0;
    for (size_t row = block.begin; row < block.end; ++row) {
      rows_[count] = u32(row);
      count += skipped.empty() || !skipped[row];
    }
    waiting_.push_back({0, 0, count});
    while (!waiting_.empty()) {
      const auto [node, start, size] = waiting_.back();
      waiting_.pop_back();
      const std::span<const u32> rows(rows_.data() + start, size);
      const size_t child = tree.child[node];
      if (tree.is_leaf(node)) {
        for (const u32 row : rows) leaf_of_row[row] = u32(child);
        continue;
      }
      const size_t target = start ^ kBlockRows;  // the same place in the other half
      size_t left = 0;
      tests[node].with_side_of_row(block, marks_.data(), [&](const auto side_of) {
        left = partition_items(rows, rows_.data() + target, side_of);
      });
      if (left > 0) waiting_.push_back({child, target, left});
      if (left < size) waiting_.push_back({child + 1, target + left, size - left});
    }
  }

 private:
  struct NodeRows {
    size_t node, start, size;
  };

  std::vector<u32> rows_;
  std::vector<u8> marks_;
  std::vector<NodeRows> waiting_;
};

}  // namespace

bool route_rows(const BinnedMatrix& matrix, const Tree& tree, std::span<const u8> skipped,
                std::span<u32> leaf_of_row) {
  std::vector<RowTest> tests(tree.size());
  for (size_t node = 0; node < tree.size(); ++node) {
    if (tree.is_leaf(node)) continue;
    std::optional<RowTest> test = RowTest::of_node(matrix, tree, node);
    if (!test) return false;
    tests[node] = std::move(*test);
  }
  std::vector<BlockRouter> routers(thread_count());
  parallel_blocks(matrix.rows, kBlockRows, [&](Range block, size_t thread) {
    routers[thread].route(tree, tests, block, skipped, leaf_of_row.data());
  });
  return true;
}

}  // namespace bocage
