#include "hist/row_partition.h"

namespace bocage {
namespace {

constexpr size_t kLargestStripe = size_t{1} << 17;
constexpr size_t kSmallestStripe = 2048;
constexpr size_t kFewestRowsForThreads = 2048;

/// On few rows, rounding to 13 bits changes splits now and then, and saves little. Where binning
/// itself has lost nothing, users expect the exact method's trees, so the bar is higher.
size_t fewest_narrow_rows(std::span<const FeatureBins> features) {
  const auto is_lossless = [](const FeatureBins& bins) { return bins.is_lossless; };
  return std::all_of(features.begin(), features.end(), is_lossless) ? 25'000 : 4'096;
}

size_t stripe_count(size_t rows) {
  const size_t threads = std::clamp<size_t>(rows / kSmallestStripe, 1, thread_count());
  return round_up(rows / kLargestStripe + 1, threads);
}

}  // namespace

RowPartition::RowPartition(const BinnedMatrix& matrix)
    : items_(matrix.rows),
      marks_(matrix.sparse.empty() ? 0 : matrix.rows),
      fewest_narrow_rows_(fewest_narrow_rows(matrix.features)) {}

Quantized RowPartition::start(const RowGradients& gradients, Collective& ranks) {
  nodes_.assign(1, {});
  nodes_[0].holds_rows = true;
  stripes_.resize(stripe_count(gradients.rows));
  for (size_t i = 0; i < stripes_.size(); ++i) {
    stripes_[i].rows = share_of(gradients.rows, i, stripes_.size());
  }
  spares_.resize(std::max(spares_.size(), thread_count()));
  for (const size_t longest = divide_up(gradients.rows, stripes_.size());
       Buffer<RowItem>& spare : spares_) {
    if (spare.size() < longest) spare = Buffer<RowItem>(longest);
  }
  if (gradients.place.total_rows < fewest_narrow_rows_ ||
      gradients.weights == WeightSpread::extreme) {
    return start_wide(gradients, ranks);
  }
  FixedScale scale = narrow_scale(gradients, {});
  NarrowTotals all = fill_items(gradients, scale, ranks);
  const std::optional<NarrowBits> bits = bits_needed(all, gradients);
  if (!bits) return start_wide(gradients, ranks);
  form_ = {.uses_spare_bits = bits->uses_spare()};
  if (form_.uses_spare_bits)
    all = fill_items(gradients, scale = narrow_scale(gradients, *bits), ranks);
  return {scale, {all.gradient, all.hessian << scale.count_bits | all.rows}};
}

NarrowTotals RowPartition::fill_items(const RowGradients& gradients, const FixedScale& scale,
                                      Collective& ranks) {
  std::vector<NarrowTotals> parts(stripes_.size());
  parallel_for(stripes_.size(), [&](size_t i, size_t) {
    const Range rows = stripes_[i].rows;
    parts[i] = quantize_narrow(gradients, scale, rows, items_.data() + rows.begin);
    stripes_[i].segments.assign(1, {rows.begin, rows.begin + size_t(parts[i].rows)});
  });
  NarrowTotals own;
  for (const NarrowTotals& part : parts) own += part;
  i64 sums[] = {own.rows, own.gradient, own.hessian, own.magnitude};
  ranks.allreduce(sums, Reduction::sum);
  return {sums[0], sums[1], sums[2], sums[3]};
}

Quantized RowPartition::start_wide(const RowGradients& gradients, Collective& ranks) {
  if (row_sums_.size() != gradients.rows || row_sums_.data() == nullptr) {
    row_sums_ = Buffer<FixedSums>(gradients.rows);
  }
  form_ = {.wide_sums = row_sums_.data()};
  parallel_for(stripes_.size(), [&, sampled = gradients.sampled](size_t i, size_t) {
    const Range rows = stripes_[i].rows;
    RowItem* items = items_.data();
    size_t end = rows.begin;
    for (size_t row = rows.begin; row < rows.end; ++row) {
      items[end] = {u32(row), 0, 0};
      end += sampled.empty() || sampled[row];
    }
    stripes_[i].segments.assign(1, {rows.begin, end});
  });
  return quantize_wide(gradients, ranks, row_sums_.data());
}

void RowPartition::record(i32 node, i32 left, u32 larger_side, BinSplit split) {
  nodes_[node].larger_side = u8(larger_side);
  nodes_[node].left = left;
  nodes_[node].split = std::move(split);
  nodes_.resize(size_t(left) + 2);
}

std::span<const RowItem> RowPartition::items_of(i32 node, const Stripe& stripe) const {
  const Range segment = stripe.segments[node];
  return {items_.data() + segment.begin, segment.size()};
}

size_t RowPartition::rows_in(i32 node) const {
  size_t rows = 0;
  for (const Stripe& stripe : stripes_) rows += stripe.segments[node].size();
  return rows;
}

void RowPartition::divide(std::span<const i32> nodes) {
  size_t rows = 0;
  for (const i32 id : nodes) {
    rows += rows_in(id);
    nodes_[id].holds_rows = false;
    nodes_[nodes_[id].left].holds_rows = nodes_[nodes_[id].left + 1].holds_rows = true;
  }
  const auto divide_stripe = [this, nodes](size_t index, size_t thread) {
    std::vector<Range>& segments = stripes_[index].segments;
    segments.resize(nodes_.size());
    for (const i32 id : nodes) {
      const Node& node = nodes_[id];
      const auto places = node.split.divide(items_.data(), segments[id], node.larger_side,
                                            marks_.data(), spares_[thread].data());
      std::copy(places.begin(), places.end(), segments.begin() + node.left);
    }
  };
  if (rows >= kFewestRowsForThreads) return parallel_for(stripes_.size(), divide_stripe);
  for (size_t index = 0; index < stripes_.size(); ++index) divide_stripe(index, 0);
}

void RowPartition::list_items(i32 node, size_t part, size_t parts,
                              std::vector<std::span<const RowItem>>& pieces) const {
  pieces.clear();
  const Range wanted = share_of(rows_in(node), part, parts);
  size_t start = 0;
  for (const Stripe& stripe : stripes_) {
    const auto items = items_of(node, stripe);
    const size_t begin = std::max(wanted.begin, start);
    const size_t end = std::min(wanted.end, start + items.size());
    if (begin < end) pieces.push_back(items.subspan(begin - start, end - begin));
    start += items.size();
  }
}

void RowPartition::write_leaves(const Tree& tree, std::span<u32> leaf_of_row) {
  // Below a split that the tree left out, both children stand for the same leaf.
  std::vector<i32> in_tree(nodes_.size());
  for (size_t id = 0; id < nodes_.size(); ++id) {
    const i32 left = nodes_[id].left, node = in_tree[id];
    if (left == 0) continue;
    in_tree[left] = tree.is_leaf(node) ? node : tree.child[node];
    in_tree[left + 1] = tree.is_leaf(node) ? node : tree.child[node] + 1;
  }
  parallel_for(stripes_.size(), [&](size_t index, size_t) {
    const Stripe& stripe = stripes_[index];
    u32* leaves = leaf_of_row.data();
    for (i32 id = 0; id < i32(nodes_.size()); ++id) {
      if (!nodes_[id].holds_rows) continue;
      const i32 child = tree.child[in_tree[id]];
      if (tree.is_leaf(in_tree[id])) {
#pragma GCC unroll 4
        for (const RowItem& item : items_of(id, stripe)) leaves[item.row] = u32(child);
        continue;
      }
      // Leaves are numbered in node order, so two that are siblings are neighbours.
      const auto left_leaf = u32(tree.child[child]);
      const auto items = items_of(id, stripe);
      nodes_[id].split.with_sides(items, marks_.data(), [=](RowSides sides) {
        for (const RowItem& item : items) leaves[item.row] = left_leaf + sides.of(item.row);
      });
    }
  });
}

}  // namespace bocage
