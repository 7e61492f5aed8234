// Finds how many threads pay for a piece of work that is repeated, such as a boosting round.
//
// On small data threads spend more time handing work over than doing it, and where that begins
// depends on the machine. No result depends on the thread count, so the first repeats can simply
// try fewer and keep the fastest.
#pragma once

#include "base/parallel.h"

namespace bocage {

class ThreadTuner {
 public:
  explicit ThreadTuner(int most_threads)
      : best_(most_threads), trying_(most_threads), is_settled_(most_threads <= 1) {}

  int threads() const { return best_; }

  /// Calls `work` that many times, as `with_threads` would.
  void repeat(size_t times, FunctionRef<void()> work, void (*poll)() = nullptr);

 private:
  void record(double seconds, size_t barriers);

  int best_;
  int trying_;
  bool is_settled_;
  int trials_ = 0;
  double best_seconds_ = kInfinity;
  double trial_seconds_ = kInfinity;
};

}  // namespace bocage
