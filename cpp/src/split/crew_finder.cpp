#include "split/crew_finder.h"

#include "base/parallel.h"
#include "split/rules.h"

namespace bocage {
namespace {

class CrewFinder final : public GradientFinder {
 public:
  CrewFinder(FinderFactory make_member, size_t feature_count, std::vector<std::vector<u32>> groups)
      : make_member_(std::move(make_member)),
        feature_count_(feature_count),
        groups_(std::move(groups)) {}

  bool prefers_batches() const override { return crew_size_ > 1; }

  NodeSums start(const RowGradients& gradients, std::span<const u8> features) override {
    crew_size_ = std::clamp<size_t>(groups_.size(), 1, thread_count());
    members_.resize(std::max(members_.size(), crew_size_));
    applied_.clear();
    closed_.clear();
    NodeSums root;
    parallel_for(crew_size_, [&](size_t index, size_t) {
      Member& member = members_[index];
      if (!member.finder) member.finder = make_member_();
      const NodeSums sums = member.finder->start(
          gradients, crew_size_ > 1 ? share_features(index, features) : features);
      if (index == 0) root = sums;
    });
    return root;
  }

  // A crew hears of these with its next search, which saves two barriers.
  void apply(std::span<const AppliedSplit> splits) override {
    if (crew_size_ == 1) return members_[0].finder->apply(splits);
    if (!applied_.empty()) for_each_member([](Member&) {});
    splits_.resize(splits.size());
    applied_.assign(splits.begin(), splits.end());
    for (size_t i = 0; i < splits.size(); ++i) applied_[i].split = &(splits_[i] = *splits[i].split);
  }

  void close(std::span<const i32> nodes) override {
    if (crew_size_ == 1) return members_[0].finder->close(nodes);
    closed_.insert(closed_.end(), nodes.begin(), nodes.end());
  }

  void search(std::span<const OpenNode> nodes, std::span<Split> best) override {
    if (crew_size_ == 1) return members_[0].finder->search(nodes, best);
    for_each_member([nodes](Member& member) {
      member.best.assign(nodes.size(), {});
      member.finder->search(nodes, member.best);
    });
    for (size_t index = 0; index < crew_size_; ++index) merge_winners(best, members_[index].best);
  }

  void find_leaves(const Tree& tree, std::span<u32> leaf_of_row) override {
    catch_up(members_[0]);
    members_[0].finder->find_leaves(tree, leaf_of_row);
  }

 private:
  struct alignas(64) Member {
    std::unique_ptr<GradientFinder> finder;
    std::vector<u8> features;
    std::vector<Split> best;
  };

  std::span<const u8> share_features(size_t index, std::span<const u8> in_use) {
    std::vector<u8>& flags = members_[index].features;
    flags.assign(feature_count_, 0);
    for (size_t group = index; group < groups_.size(); group += crew_size_) {
      for (const u32 feature : groups_[group]) flags[feature] = in_use.empty() || in_use[feature];
    }
    return flags;
  }

  void catch_up(Member& member) const {
    member.finder->close(closed_);
    if (!applied_.empty()) member.finder->apply(applied_);
  }

  template <class Work>
  void for_each_member(const Work& work) {
    parallel_for(crew_size_, [this, work](size_t index, size_t) {
      catch_up(members_[index]);
      work(members_[index]);
    });
    applied_.clear();
    closed_.clear();
  }

  FinderFactory make_member_;
  size_t feature_count_;
  std::vector<std::vector<u32>> groups_;
  std::vector<Member> members_;
  size_t crew_size_ = 1;
  std::vector<i32> closed_;
  std::vector<AppliedSplit> applied_;
  std::vector<Split> splits_;
};

}  // namespace

std::unique_ptr<GradientFinder> make_crew_finder(FinderFactory make_member, size_t feature_count,
                                                 std::vector<std::vector<u32>> groups) {
  return std::make_unique<CrewFinder>(std::move(make_member), feature_count, std::move(groups));
}

}  // namespace bocage
