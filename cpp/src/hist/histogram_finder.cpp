// Decides which histograms are built, which are derived and which are kept. Every such decision
// rests on global row and bin counts, so all ranks make the same ones.
#include "hist/histogram_finder.h"

#include "base/errors.h"
#include "data/routing.h"
#include "hist/batch_search.h"

namespace bocage {
namespace {

constexpr size_t kPoolBytes = size_t{96} << 20;
/// With this many additions for each thread and leaf, the barriers of a split no longer show.
constexpr double kAdditionsToHideBarriers = 200'000;
constexpr size_t kFewestPooled = 4;
constexpr size_t kCachedPoolBytes = size_t{4} << 20;

class HistogramFinder final : public GradientFinder {
 public:
  HistogramFinder(const HistogramLayout& layout, const TreeConfig& config, Range own_features,
                  Collective& row_ranks)
      : layout_(layout),
        config_(config),
        own_features_(own_features),
        ranks_(row_ranks),
        rows_(layout.matrix),
        pool_(layout.slots),
        batch_(layout, config, own_features, row_ranks, pool_) {
    size_t bins = 1;
    for (const FeatureBins& feature : layout.matrix.features) bins += feature.size();
    pool_capacity_ = std::max(kFewestPooled, kPoolBytes / (bins * sizeof(FixedSums)));
  }

  NodeSums start(const RowGradients& gradients, std::span<const u8> features) override {
    for (NodeState& node : nodes_) pool_.give_back(node.histogram);
    const auto [scale, total] = rows_.start(gradients, ranks_);
    scale_ = scale;
    sampled_ = gradients.sampled;
    nodes_.assign(1, {.parent = -1, .rows = scale.rows(total), .histogram = {}});
    fresh_splits_.clear();
    plan_tree(features);
    return scale.real(total);
  }

  void apply(std::span<const AppliedSplit> splits) override {
    release_split_nodes();
    for (const auto [node, left, split] : splits) {
      rows_.record(node, left, split->right.rows > split->left.rows,
                   BinSplit(layout_.matrix, split->feature, split->threshold, split->categories,
                            split->missing_left));
      ensure(size_t(left) == nodes_.size(), "children are numbered in the order of their splits");
      nodes_.push_back({node, split->left.rows, {}});
      nodes_.push_back({node, split->right.rows, {}});
      fresh_splits_.push_back(node);
    }
  }

  void search(std::span<const OpenNode> nodes, std::span<Split> best) override {
    divided_.clear();
    searched_.clear();
    for (const OpenNode& node : nodes) {
      searched_.push_back({&node, NodeScan(config_, scale_, node)});
      if (node.is_repeat) {
        pool_.give_back(nodes_[node.id].histogram);  // and it is built again
        continue;
      }
      const i32 parent = nodes_[node.id].parent;
      if (parent >= 0 && (divided_.empty() || divided_.back() != parent))
        divided_.push_back(parent);
    }
    rows_.divide(divided_);

    // Between ranks every built histogram needs memory of its own, so a large level goes in waves.
    const size_t wave = ranks_.size() > 1 ? pool_capacity_ / 2 : nodes.size();
    for (size_t next = 0; next < nodes.size();) {
      jobs_.clear();
      while (next < nodes.size() && jobs_.size() < wave) next += add_jobs(nodes, next);
      batch_.run({plans_, features_, &rows_, scale_.count_bits}, jobs_, searched_, best);
    }
    for (const OpenNode& node : nodes) {
      if (!is_worth_keeping(node)) pool_.give_back(nodes_[node.id].histogram);
    }
    release_split_nodes();
  }

  void close(std::span<const i32> nodes) override {
    for (const i32 node : nodes) pool_.give_back(nodes_[node].histogram);
  }

  bool prefers_batches() const override {
    const double additions = double(layout_.matrix.rows) * additions_per_row_;
    return thread_count() > 1 &&
           additions < kAdditionsToHideBarriers *
                           double(thread_count() * std::max<size_t>(config_.max_leaves, 31));
  }

  void find_leaves(const Tree& tree, std::span<u32> leaf_of_row) override {
    rows_.write_leaves(tree, leaf_of_row);
    if (sampled_.empty()) return;
    ensure(route_rows(layout_.matrix, tree, sampled_, leaf_of_row),
           "a grown tree splits between bins");
  }

 private:
  struct NodeState {
    i32 parent;
    i64 rows;  // on all ranks
    Histogram histogram;
  };

  void plan_tree(std::span<const u8> tree_features) {
    std::vector<u8> features(tree_features.begin(), tree_features.end());
    if (const size_t count = layout_.matrix.features.size();
        ranks_.size() == 1 && own_features_.size() < count) {
      features.resize(count, 1);
      std::fill_n(features.begin(), own_features_.begin, 0);
      std::fill(features.begin() + std::ptrdiff_t(own_features_.end), features.end(), 0);
    }
    const size_t accumulator_bytes =
        rows_.form().wide_sums ? sizeof(FixedSums) : sizeof(PackedSums);
    if (accumulator_bytes == accumulator_bytes_ && features == features_) return;
    accumulator_bytes_ = accumulator_bytes;
    features_ = std::move(features);
    plans_ = plan_tiles(layout_, config_, features_, accumulator_bytes);

    // Once a tree's histograms outgrow the cache, storing and fetching one costs more than building
    // a small node's children from their rows. Between ranks, sending a second one costs more
    // still.
    double slots = 0;
    additions_per_row_ = 1;
    for (const TilePlan& plan : plans_) {
      slots += double(plan.slots);
      additions_per_row_ += plan.additions_per_row;
    }
    fewest_kept_rows_ =
        ranks_.size() > 1 ? 0 : i64(std::min(2 * slots / additions_per_row_, 2048.0));
    cached_histograms_ = size_t(double(kCachedPoolBytes) / ((slots + 1) * sizeof(FixedSums)));
  }

  bool is_worth_keeping(const OpenNode& node) const {
    return !node.is_last &&
           (node.sums.rows >= fewest_kept_rows_ || nodes_.size() / 2 < cached_histograms_);
  }

  BuildJob build_job(std::span<const OpenNode> nodes, size_t index) {
    BuildJob job;
    job.node = nodes[index].id;
    job.searched = index;
    if (is_worth_keeping(nodes[index]) && pool_.in_use() < pool_capacity_) {
      job.kept = nodes_[job.node].histogram = pool_.take();
    }
    return job;
  }

  /// Plans nodes[first], and its sibling if that is next. Returns how many nodes that was.
  size_t add_jobs(std::span<const OpenNode> nodes, size_t first) {
    const i32 id = nodes[first].id, parent = nodes_[id].parent;
    const size_t count =
        first + 1 < nodes.size() && nodes_[nodes[first + 1].id].parent == parent ? 2 : 1;
    const i32 left = id % 2 == 1 ? id : id - 1;
    const bool can_derive = parent >= 0 && nodes_[parent].histogram;
    // Only the smaller child is built from its rows; its sibling is the parent minus it.
    const i32 smaller = can_derive && nodes_[left + 1].rows < nodes_[left].rows ? left + 1 : left;
    if (!can_derive || (count == 1 && id == smaller)) {
      for (size_t i = first; i < first + count; ++i) jobs_.push_back(build_job(nodes, i));
      return count;
    }
    const size_t larger = id == smaller ? first + 1 : first;
    BuildJob job = count == 2 ? build_job(nodes, id == smaller ? first : first + 1) : BuildJob{};
    job.node = smaller;
    job.sibling_searched = larger;
    job.parent = nodes_[nodes[larger].id].histogram = std::exchange(nodes_[parent].histogram, {});
    jobs_.push_back(job);
    return count;
  }

  /// Frees the histograms of split nodes that no child has taken over.
  void release_split_nodes() {
    close(fresh_splits_);
    fresh_splits_.clear();
  }

  const HistogramLayout& layout_;
  const TreeConfig& config_;
  Range own_features_;
  Collective& ranks_;
  RowPartition rows_;
  HistogramPool pool_;
  size_t pool_capacity_;
  BatchSearch batch_;

  // Of the current tree.
  FixedScale scale_;
  std::span<const u8> sampled_;
  std::vector<u8> features_;
  size_t accumulator_bytes_ = 0;
  std::vector<TilePlan> plans_;
  double additions_per_row_ = 1;
  i64 fewest_kept_rows_ = 0;
  size_t cached_histograms_ = 0;
  std::vector<NodeState> nodes_;

  // Of the current batch.
  std::vector<i32> fresh_splits_;
  std::vector<i32> divided_;
  std::vector<SearchedNode> searched_;
  std::vector<BuildJob> jobs_;
};

}  // namespace

std::unique_ptr<GradientFinder> make_histogram_finder(const HistogramLayout& layout,
                                                      const TreeConfig& config, Range own_features,
                                                      Collective& row_ranks) {
  return std::make_unique<HistogramFinder>(layout, config, own_features, row_ranks);
}

}  // namespace bocage
