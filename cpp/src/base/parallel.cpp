// A batch ends when its tasks are done, not when every thread has turned up. A thread that the
// system has put to sleep holds nobody back, so a busy or oversubscribed machine slows down gently.
#include "base/parallel.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>

#include "base/cores.h"
#include "base/helpers.h"
#include "base/replay.h"

namespace bocage {
namespace {

using Clock = std::chrono::steady_clock;
using Task = FunctionRef<void(size_t, size_t)>;

constexpr auto kPollInterval = std::chrono::milliseconds(50);
/// A task that moves to another core leaves its cache behind, which costs more than a short wait.
constexpr int kSpinsBeforeHelping = 768;
constexpr int kSpinsBeforeSleep = kSpinsBeforeYield + 2048;

constexpr u64 kDismissed = ~u64{0};

/// Unwinds a task after another one has failed.
struct Cancelled {};

/// One thread's share of a batch. It fills one cache line, the only one that must cross between
/// cores before the thread can start.
struct alignas(64) Queue {
  std::atomic<u64> bounds{0};  // end << 32 | next, so that a claim is one exchange
  std::atomic<u64> batch{0};
  std::optional<Task> task;

  void fill(Range run, Task work, u64 number) {
    task = work;
    bounds.store(u64{run.end} << 32 | run.begin, std::memory_order_release);
    batch.store(number, std::memory_order_release);
  }

  bool claim(size_t& index) {
    u64 seen = bounds.load();
    while (static_cast<u32>(seen) < (seen >> 32)) {
      if (bounds.compare_exchange_weak(seen, seen + 1)) {
        index = static_cast<u32>(seen);
        return true;
      }
    }
    return false;
  }
};

class Team {
 public:
  Team(size_t size, void (*poll)()) : queues_(size), poll_(poll) {}

  size_t size() const { return queues_.size(); }

  void run_batch(size_t count, Task task) {
    unfinished_.store(count, std::memory_order_relaxed);
    ++batches_;
    for (size_t thread = 0; thread < size(); ++thread) {
      queues_[thread].fill(first_tasks_of(thread, size(), count), task, batches_);
    }
    wake_sleepers();
    drain(queues_[0], 0);
    for (int spins = 0; unfinished_.load(std::memory_order_acquire) > 0; ++spins) {
      pass_time(spins, 0);
      if (spins < kSpinsBeforeSleep) continue;
      spins = kSpinsBeforeSleep;
      guarded([&] { poll(); });
    }
    if (failed_) {
      failed_ = false;
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
  }

  void serve(size_t thread) {
    for (u64 batch = 0; (batch = await_batch(thread, batch)) != kDismissed;) {
      drain(queues_[thread], thread);
    }
  }

  void dismiss() {
    for (Queue& queue : queues_) queue.batch = kDismissed;
    wake_sleepers();
  }

  void check(size_t thread) {
    if (failed_.load(std::memory_order_relaxed)) throw Cancelled{};
    if (thread == 0) poll();
  }

 private:
  void poll() {
    // Reading the clock costs as much as a small task, so most calls skip it.
    if (poll_ == nullptr || ++checks_ % 4 != 0 || Clock::now() < next_poll_) return;
    next_poll_ = Clock::now() + kPollInterval;
    poll_();
  }

  void wake_sleepers() {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }

  void pass_time(int spins, size_t thread) {
    wait_a_moment(spins);
    if (spins != kSpinsBeforeHelping) return;
    for (size_t step = 1; step < size(); ++step) drain(queues_[(thread + step) % size()], thread);
  }

  u64 await_batch(size_t thread, u64 last) {
    const std::atomic<u64>& batch = queues_[thread].batch;
    for (int spins = 0; spins < kSpinsBeforeSleep; ++spins) {
      if (const u64 next = batch; next != last) return next;
      pass_time(spins, thread);
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    wake_.wait(lock, [&] { return batch != last; });
    --sleepers_;
    return batch;
  }

  void drain(Queue& queue, size_t thread) {
    size_t done = 0;
    for (size_t index = 0; queue.claim(index); ++done) {
      if (failed_.load(std::memory_order_relaxed)) continue;
      guarded([&] {
        (*queue.task)(index, thread);
        if (thread == 0) poll();
      });
    }
    if (done > 0) unfinished_.fetch_sub(done, std::memory_order_release);
  }

  /// No exception may leave a helper: the first one is kept for the calling thread.
  template <class Work>
  void guarded(const Work& work) {
    try {
      work();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  std::vector<Queue> queues_;
  void (*poll_)();
  std::atomic<bool> failed_{false};
  std::atomic<int> sleepers_{0};
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable wake_;

  alignas(64) std::atomic<size_t> unfinished_{0};
  alignas(64) u64 batches_ = 0;
  unsigned checks_ = 0;
  Clock::time_point next_poll_ = Clock::now() + kPollInterval;
};

/// What the running thread is doing for its team.
struct Seat {
  Team* team = nullptr;
  size_t thread = 0;
  bool in_task = false;
};

thread_local Seat current_seat;

class TakeSeat {
 public:
  explicit TakeSeat(Seat seat) : before_(std::exchange(current_seat, seat)) {}

  ~TakeSeat() { current_seat = before_; }

 private:
  Seat before_;
};

}  // namespace

void with_threads(int threads, FunctionRef<void()> body, void (*poll)()) {
  std::optional<Team> team;
  const auto serve = [&](size_t thread) {
    const TakeSeat member({&*team, thread, true});
    team->serve(thread);
  };
  // Declared after all that the helpers use, so that they have left before it is destroyed.
  const bool is_replay = Replay::current() != nullptr;
  Helpers helpers(is_replay ? 0 : std::clamp(threads, 1, openmp_hard_limit()) - 1);
  team.emplace(is_replay ? std::max(threads, 1) : helpers.size() + 1, poll);
  const TakeSeat leader({&*team, 0, false});
  if (team->size() == 1) return body();
  helpers.start(serve);
  try {
    body();
  } catch (...) {
    team->dismiss();
    throw;
  }
  team->dismiss();
}

size_t thread_count() {
  const Seat seat = current_seat;
  return seat.team != nullptr && !seat.in_task ? seat.team->size() : 1;
}

void parallel_for(size_t count, Task task) {
  const Seat seat = current_seat;
  const TakeSeat working({seat.team, seat.thread, true});
  if (count > 1 && seat.team != nullptr && !seat.in_task && seat.team->size() > 1) {
    Replay* replay = Replay::current();
    replay ? replay->run_batch(seat.team->size(), count, task) : seat.team->run_batch(count, task);
    return;
  }
  for (size_t index = 0; index < count; ++index) {
    task(index, 0);
    if (seat.team != nullptr) seat.team->check(seat.thread);
  }
}

void check_interrupt() {
  if (const Seat seat = current_seat; seat.team != nullptr) seat.team->check(seat.thread);
}

}  // namespace bocage
