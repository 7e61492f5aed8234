#include "base/thread_tuner.h"

#include <chrono>

#include "base/parallel_statistics.h"

namespace bocage {
namespace {

constexpr int kTrials = 3;  // the first only warms the caches
/// With this much work between barriers, fewer threads cannot be faster.
constexpr double kSecondsToHideBarrier = 70e-6;

}  // namespace

void ThreadTuner::repeat(size_t times, FunctionRef<void()> work, void (*poll)()) {
  for (; times > 0 && !is_settled_; --times) {
    const auto trial = [&] {
      const u64 barriers = parallel_statistics().barriers;
      const auto start = std::chrono::steady_clock::now();
      work();
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      record(time.count(), parallel_statistics().barriers - barriers);
    };
    with_threads(trying_, trial, poll);
  }
  if (times == 0) return;
  with_threads(
      best_,
      [&] {
        for (size_t i = 0; i < times; ++i) work();
      },
      poll);
}

void ThreadTuner::record(double seconds, size_t barriers) {
  trial_seconds_ = std::min(trial_seconds_, seconds);
  if (++trials_ < kTrials) return;
  const bool is_better = trial_seconds_ < best_seconds_;
  if (is_better) {
    best_ = trying_;
    best_seconds_ = trial_seconds_;
  }
  is_settled_ =
      !is_better || trying_ == 1 || trial_seconds_ > kSecondsToHideBarrier * double(barriers);
  trying_ = (trying_ + 1) / 2;
  trials_ = 0;
  trial_seconds_ = kInfinity;
}

}  // namespace bocage
