#include "grow/frontier.h"

#include "base/limits.h"

namespace bocage {
namespace {

/// Level-wise growth takes all that are waiting, and depth-first growth the newest.
class InOrder final : public Frontier {
 public:
  InOrder(size_t splits, bool takes_all) : splits_left_(splits), takes_all_(takes_all) {}

  void push(Candidate&& candidate) override { waiting_.push_back(std::move(candidate)); }

  void pop(std::vector<Candidate>& batch) override {
    if (takes_all_) {
      batch.swap(waiting_);
    } else if (!waiting_.empty()) {
      batch.push_back(std::move(waiting_.back()));
      waiting_.pop_back();
    }
    if (batch.size() > splits_left_) batch.resize(splits_left_);
    splits_left_ -= batch.size();
  }

  size_t splits_left() const override { return splits_left_; }

 private:
  size_t splits_left_;
  bool takes_all_;
  std::vector<Candidate> waiting_;
};

/// Leaf-wise growth takes the leaf of highest gain.
class BestFirst final : public Frontier {
 public:
  BestFirst(size_t splits, bool look_ahead) : turns_left_(splits), look_ahead_(look_ahead) {}

  void push(Candidate&& candidate) override {
    const i32 id = candidate.node.id;
    nodes_[id].priority = {candidate.split.gain, candidate.node.key, id};
    nodes_[id].candidate = std::move(candidate);
    if (id == 0) queue_.push_back(nodes_[0].priority);
  }

  void pop(std::vector<Candidate>& batch) override {
    // The turns of nodes that are split already need no work.
    while (turns_left_ > 0 && !queue_.empty() && nodes_[queue_.front().id].left != 0) {
      standing_.push_back(take_turn(queue_).id);
      --turns_left_;
    }
    if (turns_left_ == 0 || queue_.empty()) return;
    if (!look_ahead_) return hand_out(queue_.front().id, batch);

    // Play the next turns with what is known. Children not yet seen will push some of these leaves
    // back, so stop well short of the end, and of the gain at which the tree is likely to stop.
    const double least_gain = queue_.front().gain / double(turns_left_);
    trial_ = queue_;
    for (size_t turn = 0; turn < (turns_left_ + 2) / 3 && !trial_.empty(); ++turn) {
      const Priority next = take_turn(trial_);
      if (next.gain < least_gain) break;
      if (nodes_[next.id].left == 0) hand_out(next.id, batch);
    }
  }

  size_t splits_left() const override { return turns_left_ - 1; }

  const std::vector<i32>* standing_splits() const override {
    return look_ahead_ ? &standing_ : nullptr;
  }

 private:
  /// Ties go by the path's key, since ids depend on what was split early.
  struct Priority {
    double gain = -kInfinity;
    u64 key = 0;
    i32 id = 0;

    bool operator<(const Priority& other) const {
      return std::tie(gain, key) < std::tie(other.gain, other.key);
    }
  };

  struct Node {
    Priority priority;
    i32 left = 0;  // 0 until it is split
    Candidate candidate;
  };

  /// Replaces the best of `queue` by those of its children that are known to have a split.
  Priority take_turn(std::vector<Priority>& queue) const {
    std::pop_heap(queue.begin(), queue.end());
    const Priority best = queue.back();
    queue.pop_back();
    const i32 left = nodes_[best.id].left;
    for (i32 child = left; left != 0 && child < left + 2; ++child) {
      if (nodes_[child].priority.gain == -kInfinity) continue;
      queue.push_back(nodes_[child].priority);
      std::push_heap(queue.begin(), queue.end());
    }
    return best;
  }

  void hand_out(i32 id, std::vector<Candidate>& batch) {
    batch.push_back(std::move(nodes_[id].candidate));
    nodes_[id].left = i32(nodes_.size());
    nodes_.resize(nodes_.size() + 2);
  }

  size_t turns_left_;
  bool look_ahead_;
  std::vector<Node> nodes_{1};
  std::vector<Priority> queue_;  // a heap of the leaves of the tree as it stands
  std::vector<Priority> trial_;
  std::vector<i32> standing_;
};

}  // namespace

std::unique_ptr<Frontier> make_frontier(const TreeConfig& config, bool look_ahead) {
  const size_t splits = config.max_leaves > 0 ? config.max_leaves - 1 : kMaxRows;
  if (config.growth == Growth::leaf_wise) return std::make_unique<BestFirst>(splits, look_ahead);
  return std::make_unique<InOrder>(splits, config.growth == Growth::level_wise);
}

}  // namespace bocage
