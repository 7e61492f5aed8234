// Ranks as threads of one process, for tests of what must not depend on the number of ranks.
#pragma once

#include <barrier>
#include <functional>
#include <thread>

#include "comm/collective.h"

namespace bocage {

class ThreadRank final : public Collective {
 public:
  struct Meeting {
    explicit Meeting(size_t size) : barrier(std::ptrdiff_t(size)), messages(size) {}

    std::barrier<> barrier;
    std::vector<Bytes> messages;
  };

  ThreadRank(Meeting& meeting, size_t rank) : meeting_(meeting), rank_(rank) {}

  size_t rank() const override { return rank_; }

  size_t size() const override { return meeting_.messages.size(); }

  void allreduce(std::span<i64> values, Reduction reduction) override {
    const std::vector<i64> all = global_join<i64>(*this, values);
    for (size_t i = 0; i < all.size(); ++i) {
      i64& value = values[i % values.size()];
      if (i < values.size()) {
        value = all[i];
      } else {
        value = reduction == Reduction::sum ? value + all[i] : std::max(value, all[i]);
      }
    }
  }

  void reduce_scatter(std::span<const i64> values, std::span<const size_t> counts,
                      std::span<i64> own_sums) override {
    std::vector<i64> sums(values.begin(), values.end());
    allreduce(sums, Reduction::sum);
    size_t start = 0;
    for (size_t rank = 0; rank < rank_; ++rank) start += counts[rank];
    std::copy_n(sums.begin() + std::ptrdiff_t(start), counts[rank_], own_sums.begin());
  }

  std::vector<Bytes> allgather(std::span<const std::byte> message) override {
    meeting_.messages[rank_].assign(message.begin(), message.end());
    meeting_.barrier.arrive_and_wait();
    std::vector<Bytes> messages = meeting_.messages;
    meeting_.barrier.arrive_and_wait();
    return messages;
  }

 private:
  Meeting& meeting_;
  size_t rank_;
};

/// Runs `work` once for each of `size` ranks, side by side. It must not throw.
inline void run_ranks(size_t size, const std::function<void(Collective&)>& work) {
  ThreadRank::Meeting meeting(size);
  std::vector<std::thread> threads;
  for (size_t rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadRank ranks(meeting, rank);
      work(ranks);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace bocage
