#include "grow/grower.h"

#include "base/limits.h"
#include "base/parallel.h"
#include "base/random.h"
#include "grow/feature_choice.h"
#include "grow/frontier.h"
#include "grow/monotone.h"
#include "grow/tree_builder.h"

namespace bocage {
namespace {

class Grower {
 public:
  Grower(SplitFinder& finder, const TreeConfig& config, FeatureChoice features,
         std::vector<LeafContext>* leaves)
      : finder_(finder),
        config_(config),
        features_(std::move(features)),
        builder_(leaves),
        frontier_(make_frontier(config, finder.prefers_batches())),
        max_depth_(config.max_depth > 0 ? config.max_depth : kMaxDepth),
        splits_left_(config.max_leaves == 1 ? 0 : kMaxRows),
        min_rows_(std::max(config.min_split_rows, 2 * config.penalty.min_child_rows)) {}

  Tree grow(NodeSums root, u64 key) {
    // The root has no parent to be smoothed towards.
    Penalty unsmoothed = config_.penalty;
    unsmoothed.path_smoothing = 0;
    const double value = leaf_value(root, unsmoothed, {});
    add_leaf(root, value, {.bounds = {}, .parent_value = value}, 0, key);
    for (size_t turn = 1;; ++turn) {
      search_open_nodes();
      batch_.clear();
      frontier_->pop(batch_);
      if (batch_.empty()) break;
      split_batch();
      if (turn % 64 == 0) check_interrupt();
    }
    if (const auto* standing = frontier_->standing_splits()) builder_.keep_only(*standing);
    if (config_.prune) builder_.prune(config_.penalty.min_gain);
    return builder_.finish();
  }

 private:
  void add_leaf(NodeSums sums, double value, const LeafContext& context, u32 depth, u64 key) {
    const i32 id = builder_.add_leaf(sums, value, context);
    const bool can_split = splits_left_ > 0 && depth < max_depth_ && sums.rows >= min_rows_ &&
                           sums.hessian >= 2 * config_.penalty.min_child_hessian;
    if (!can_split) return;
    const bool is_last = depth + 1 == max_depth_ || splits_left_ == 1;
    open_.push_back({id, depth, key, sums, value, context.bounds, {}, is_last});
  }

  void search_open_nodes() {
    closed_.clear();
    while (!open_.empty()) {
      features_.restrict(open_);
      best_.clear();
      best_.resize(open_.size());
      finder_.search(open_, best_);
      size_t repeats = 0;
      for (size_t i = 0; i < open_.size(); ++i) {
        if (best_[i].found() && (config_.prune || best_[i].gain >= config_.penalty.min_gain)) {
          frontier_->push({open_[i], std::move(best_[i])});
        } else if (deserves_other_features(open_[i])) {
          open_[repeats] = open_[i];
          open_[repeats++].is_repeat = true;
        } else {
          closed_.push_back(open_[i].id);
        }
      }
      open_.resize(repeats);
    }
    if (!closed_.empty()) finder_.close(closed_);
  }

  /// With no least gain to miss, a search fails when the drawn features are constant in the node.
  bool deserves_other_features(const OpenNode& node) const {
    return config_.max_features > 0 && config_.penalty.min_gain == 0 && !node.is_repeat;
  }

  void split_batch() {
    splits_left_ = frontier_->splits_left();
    applied_.clear();
    for (const auto& [node, split] : batch_) {
      applied_.push_back({node.id, next_id_, &split});
      builder_.split(node.id, split);
      features_.record_split(node.id, next_id_, split.feature);
      add_children(node, split);
      next_id_ += 2;
    }
    finder_.apply(applied_);
  }

  void add_children(const OpenNode& node, const Split& split) {
    const LeafContext shared{node.bounds, node.value, split.extra_l2};
    const NodeSums sums[] = {split.left, split.right};
    const double values[] = {leaf_value(sums[0], config_.penalty, shared),
                             leaf_value(sums[1], config_.penalty, shared)};
    const auto bounds =
        part_bounds(node.bounds, config_.direction(split.feature), values[0] / 2 + values[1] / 2);
    for (const size_t side : {0, 1}) {
      add_leaf(sums[side], values[side], {bounds[side], node.value, split.extra_l2}, node.depth + 1,
               scramble(node.key + (side + 1) * kGoldenRatio));
    }
  }

  SplitFinder& finder_;
  const TreeConfig& config_;
  FeatureChoice features_;
  TreeBuilder builder_;
  std::unique_ptr<Frontier> frontier_;
  size_t max_depth_;
  size_t splits_left_;
  i64 min_rows_;
  i32 next_id_ = 1;
  // Reused from turn to turn, since a forest takes millions of them.
  std::vector<OpenNode> open_;
  std::vector<Split> best_;
  std::vector<i32> closed_;
  std::vector<Candidate> batch_;
  std::vector<AppliedSplit> applied_;
};

}  // namespace

Tree grow_tree(SplitFinder& finder, const TreeConfig& config, NodeSums root, size_t feature_count,
               std::span<const u8> features, u64 key, std::vector<LeafContext>* leaves) {
  return Grower(finder, config, FeatureChoice(config, feature_count, features, key), leaves)
      .grow(root, key);
}

}  // namespace bocage
