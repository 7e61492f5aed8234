#include "train/finder_per_thread.h"

#include "base/parallel.h"
#include "split/rules.h"

namespace bocage {
namespace {

class FinderPerThread final : public GradientFinder {
 public:
  FinderPerThread(FinderFactory make_worker, size_t feature_count,
                  std::vector<std::vector<u32>> groups)
      : make_worker_(std::move(make_worker)),
        feature_count_(feature_count),
        groups_(std::move(groups)) {}

  bool prefers_batches() const override { return worker_count_ > 1; }

  NodeSums start(const RowGradients& gradients, std::span<const u8> features) override {
    worker_count_ = std::clamp<size_t>(groups_.size(), 1, thread_count());
    workers_.resize(std::max(workers_.size(), worker_count_));
    applied_.clear();
    closed_.clear();
    NodeSums root;
    parallel_for(worker_count_, [&](size_t index, size_t) {
      Worker& worker = workers_[index];
      if (!worker.finder) worker.finder = make_worker_();
      const NodeSums sums = worker.finder->start(
          gradients, worker_count_ > 1 ? share_features(index, features) : features);
      if (index == 0) root = sums;
    });
    return root;
  }

  // The workers hear of these with their next search, which saves two barriers.
  void apply(std::span<const AppliedSplit> splits) override {
    if (worker_count_ == 1) return workers_[0].finder->apply(splits);
    if (!applied_.empty()) for_each_worker([](Worker&) {});
    splits_.resize(splits.size());
    applied_.assign(splits.begin(), splits.end());
    for (size_t i = 0; i < splits.size(); ++i) applied_[i].split = &(splits_[i] = *splits[i].split);
  }

  void close(std::span<const i32> nodes) override {
    if (worker_count_ == 1) return workers_[0].finder->close(nodes);
    closed_.insert(closed_.end(), nodes.begin(), nodes.end());
  }

  void search(std::span<const OpenNode> nodes, std::span<Split> best) override {
    if (worker_count_ == 1) return workers_[0].finder->search(nodes, best);
    for_each_worker([nodes](Worker& worker) {
      worker.best.assign(nodes.size(), {});
      worker.finder->search(nodes, worker.best);
    });
    for (size_t index = 0; index < worker_count_; ++index)
      merge_winners(best, workers_[index].best);
  }

  void find_leaves(const Tree& tree, std::span<u32> leaf_of_row) override {
    catch_up(workers_[0]);
    workers_[0].finder->find_leaves(tree, leaf_of_row);
  }

 private:
  struct alignas(64) Worker {
    std::unique_ptr<GradientFinder> finder;
    std::vector<u8> features;
    std::vector<Split> best;
  };

  std::span<const u8> share_features(size_t index, std::span<const u8> in_use) {
    std::vector<u8>& flags = workers_[index].features;
    flags.assign(feature_count_, 0);
    for (size_t group = index; group < groups_.size(); group += worker_count_) {
      for (const u32 feature : groups_[group]) flags[feature] = in_use.empty() || in_use[feature];
    }
    return flags;
  }

  void catch_up(Worker& worker) const {
    worker.finder->close(closed_);
    if (!applied_.empty()) worker.finder->apply(applied_);
  }

  template <class Work>
  void for_each_worker(const Work& work) {
    parallel_for(worker_count_, [this, work](size_t index, size_t) {
      catch_up(workers_[index]);
      work(workers_[index]);
    });
    applied_.clear();
    closed_.clear();
  }

  FinderFactory make_worker_;
  size_t feature_count_;
  std::vector<std::vector<u32>> groups_;
  std::vector<Worker> workers_;
  size_t worker_count_ = 1;
  std::vector<i32> closed_;
  std::vector<AppliedSplit> applied_;
  std::vector<Split> splits_;
};

}  // namespace

std::unique_ptr<GradientFinder> make_finder_per_thread(FinderFactory make_worker,
                                                       size_t feature_count,
                                                       std::vector<std::vector<u32>> groups) {
  return std::make_unique<FinderPerThread>(std::move(make_worker), feature_count,
                                           std::move(groups));
}

}  // namespace bocage
