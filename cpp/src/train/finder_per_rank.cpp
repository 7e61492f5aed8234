#include "train/finder_per_rank.h"

#include "comm/message.h"
#include "split/rules.h"

namespace bocage {
namespace {

template <class Message>
void transfer(Message& message, Split& split) {
  message(split.gain, split.feature, split.threshold, split.missing_left, split.fits_float32,
          split.categories, split.left, split.right, split.extra_l2);
}

class FinderPerRank final : public GradientFinder {
 public:
  FinderPerRank(std::unique_ptr<GradientFinder> own, Collective& ranks, bool prefers_batches)
      : own_(std::move(own)), ranks_(ranks), prefers_batches_(prefers_batches) {}

  bool prefers_batches() const override { return prefers_batches_; }

  NodeSums start(const RowGradients& gradients, std::span<const u8> features) override {
    return own_->start(gradients, features);
  }

  void search(std::span<const OpenNode> nodes, std::span<Split> best) override {
    own_->search(nodes, best);
    MessageWriter writer;
    for (Split& split : best) transfer(writer, split);
    for (const Bytes& message : ranks_.allgather(writer.bytes())) {
      MessageReader reader(message);
      std::vector<Split> offered(best.size());
      for (Split& split : offered) transfer(reader, split);
      merge_winners(best, offered);
    }
  }

  void apply(std::span<const AppliedSplit> splits) override { own_->apply(splits); }

  void close(std::span<const i32> nodes) override { own_->close(nodes); }

  void find_leaves(const Tree& tree, std::span<u32> leaf_of_row) override {
    own_->find_leaves(tree, leaf_of_row);
  }

 private:
  std::unique_ptr<GradientFinder> own_;
  Collective& ranks_;
  bool prefers_batches_;
};

}  // namespace

std::unique_ptr<GradientFinder> make_finder_per_rank(std::unique_ptr<GradientFinder> own,
                                                     Collective& ranks, bool prefers_batches) {
  return std::make_unique<FinderPerRank>(std::move(own), ranks, prefers_batches);
}

}  // namespace bocage
