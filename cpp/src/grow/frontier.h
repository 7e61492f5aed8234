// The leaves that have a split to offer. The order in which they leave is the only difference
// between level-wise, leaf-wise and depth-first growth.
#pragma once

#include "split/split.h"
#include "split/tree_config.h"

namespace bocage {

struct Candidate {
  OpenNode node;
  Split split;
};

class Frontier {
 public:
  explicit Frontier(Growth growth) : growth_(growth) {}

  bool empty() const { return waiting_.empty(); }

  void push(Candidate&& candidate) {
    waiting_.push_back(std::move(candidate));
    if (growth_ == Growth::leaf_wise) std::push_heap(waiting_.begin(), waiting_.end(), is_weaker);
  }

  /// Replaces `batch` with the candidates to split next: no more than `most`.
  void pop(size_t most, std::vector<Candidate>& batch) {
    batch.clear();
    if (growth_ == Growth::level_wise) {
      batch.swap(waiting_);
      if (batch.size() > most) batch.resize(most);
      return;
    }
    if (growth_ == Growth::leaf_wise) std::pop_heap(waiting_.begin(), waiting_.end(), is_weaker);
    batch.push_back(std::move(waiting_.back()));
    waiting_.pop_back();
  }

 private:
  static bool is_weaker(const Candidate& a, const Candidate& b) {
    return std::tie(a.split.gain, b.node.id) < std::tie(b.split.gain, a.node.id);
  }

  Growth growth_;
  std::vector<Candidate> waiting_;
};

}  // namespace bocage
