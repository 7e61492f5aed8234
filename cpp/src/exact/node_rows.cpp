#include "exact/node_rows.h"

#include <array>
#include <numeric>

#include "base/parallel.h"
#include "base/partition.h"

namespace bocage::exact {
namespace {

constexpr size_t kRowsPerTask = 2048;
constexpr size_t kFewestRowsForThreads = 16'384;

}  // namespace

void pack_bits(std::span<const u8> flags, RowBits& bits) {
  for (size_t first = 0; first < flags.size(); first += 32) {
    u32 word = 0;
    const size_t count = std::min<size_t>(32, flags.size() - first);
    for (u32 bit = 0; bit < count; ++bit) word |= u32(flags[first + bit]) << bit;
    bits.words[first / 32] = word;
  }
}

NodeRows::NodeRows(const Table& table, std::span<const u32> categories)
    : table_(table),
      categories_(categories),
      rows_(table.rows),
      spare_(table.rows),
      is_left_(table.rows),
      left_bits_(table.rows) {}

void NodeRows::restart() {
  std::iota(rows_.data(), rows_.data() + table_.rows, 0);
  nodes_.assign(1, {{0, table_.rows}});
}

void NodeRows::choose_sides(const Split& split, std::span<const u32> rows) {
  std::array<double, kRowsPerTask> values;
  if (table_.is_sparse()) {
    for (size_t i = 0; i < rows.size(); ++i) values[i] = table_.at(rows[i], split.feature);
  } else {
    table_.columns[split.feature].read(rows, values.data());
  }
  u8* is_left = is_left_.data();
  const bool missing_left = split.missing_left;
  if (const u32 levels = categories_[split.feature]; levels > 0) {
    std::vector<u8> in_set(levels + 1);
    for (const i32 code : split.categories) in_set[code] = true;
    in_set[levels] = missing_left;
    for (size_t i = 0; i < rows.size(); ++i) {
      is_left[rows[i]] = in_set[values[i] >= 0 && values[i] < levels ? u32(values[i]) : levels];
    }
    return;
  }
  const double threshold = split.threshold;
  for (size_t i = 0; i < rows.size(); ++i) {
    is_left[rows[i]] = missing_left ? !(values[i] > threshold) : values[i] <= threshold;
  }
}

size_t NodeRows::partition(Range range) {
  const std::span<u32> rows = rows_.span().subspan(range.begin, range.size());
  const auto goes_left = [&](size_t i) { return is_left_[rows[i]]; };
  return range.begin + partition_in_order(rows, &spare_[range.begin], goes_left);
}

void NodeRows::apply(std::span<const AppliedSplit> splits) {
  std::vector<std::pair<const Split*, std::span<const u32>>> blocks;
  split_last_.clear();
  rows_split_last_ = 0;
  for (const AppliedSplit& applied : splits) {
    nodes_.resize(std::max(nodes_.size(), size_t(applied.left) + 2));
    const Range range = split_last_.emplace_back(nodes_[applied.node].rows);
    rows_split_last_ += range.size();
    for (size_t first = range.begin; first < range.end; first += kRowsPerTask) {
      blocks.push_back({applied.split, {&rows_[first], std::min(kRowsPerTask, range.end - first)}});
    }
  }
  const bool is_large = rows_split_last_ >= kFewestRowsForThreads;
  run_tasks(blocks.size(), is_large,
            [&](size_t i, size_t) { choose_sides(*blocks[i].first, blocks[i].second); });
  run_tasks(splits.size(), is_large, [&](size_t i, size_t) {
    const Range range = split_last_[i];
    const size_t middle = partition(range);
    nodes_[splits[i].node].left_child = splits[i].left;
    nodes_[splits[i].left].rows = {range.begin, middle};
    nodes_[splits[i].left + 1].rows = {middle, range.end};
  });
}

const RowBits& NodeRows::goes_left() {
  if (rows_split_last_ * 8 > table_.rows) {
    pack_bits(is_left_.span(), left_bits_);
    return left_bits_;
  }
  for (const Range range : split_last_) {
    for (const u32 row : rows_.span().subspan(range.begin, range.size())) {
      u32& word = left_bits_.words[row / 32];
      word = (word & ~(u32{1} << row % 32)) | u32(is_left_[row]) << row % 32;
    }
  }
  return left_bits_;
}

void NodeRows::find_leaves(const Tree& tree, std::span<u32> leaf_of_row) const {
  // Pruning renumbers nodes, but each still has the path from the root that it was grown on.
  std::vector<i32> grown_as(tree.size());
  for (size_t node = 0; node < tree.size(); ++node) {
    const Node& grown = nodes_[grown_as[node]];
    if (tree.is_leaf(node)) {
      for (const u32 row : rows_.span().subspan(grown.rows.begin, grown.rows.size())) {
        leaf_of_row[row] = u32(tree.child[node]);
      }
    } else {
      grown_as[tree.child[node]] = grown.left_child;
      grown_as[tree.child[node] + 1] = grown.left_child + 1;
    }
  }
}

}  // namespace bocage::exact
