#include "base/helpers.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>

#ifndef _WIN32
#include <pthread.h>
#endif

#include "base/cores.h"

namespace bocage {

class Helper {
 public:
  Helper() : thread_([this] { live(); }) {}

  ~Helper() {
    announce(State::retired);
    thread_.join();
  }

  void start(FunctionRef<void(size_t)> work, size_t number, const Cores& cores) {
    if (cores != cores_) confine(thread_, cores_ = cores);
    work_ = work;
    number_ = number;
    announce(State::called);
  }

  void finish() {
    if (advance(State::called, State::idle)) return;
    for (int spins = 0; state_ != State::idle; spins += spins < kSpinsBeforeYield) {
      wait_a_moment(spins);
    }
  }

 private:
  enum class State { idle, called, working, retired };

  /// A fraction of a millisecond: enough to stay awake while Python runs between two rounds, and
  /// too short to keep a core from another library's threads.
  static constexpr int kSpinsBeforeSleep = kSpinsBeforeYield + 512;

  void live() {
    while (state_ != State::retired) {
      for (int spins = 0; spins < kSpinsBeforeSleep && state_ == State::idle; ++spins) {
        wait_a_moment(spins);
      }
      if (state_ == State::idle) {
        std::unique_lock lock(mutex_);
        if (state_ == State::idle) wake_.wait(lock);
      }
      if (!advance(State::called, State::working)) continue;
      (*work_)(number_);
      state_ = State::idle;
    }
  }

  bool advance(State from, State to) { return state_.compare_exchange_strong(from, to); }

  void announce(State state) {
    {
      const std::lock_guard lock(mutex_);
      state_ = state;
    }
    wake_.notify_one();
  }

  alignas(64) std::atomic<State> state_{State::idle};
  std::optional<FunctionRef<void(size_t)>> work_;
  size_t number_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  Cores cores_;
  std::thread thread_;  // last, since it starts at once
};

namespace {

struct Pool {
  std::mutex mutex;
  std::list<Helper> idle;
};

/// Never destroyed, since a daemon thread may still be in the engine when the process exits.
Pool& pool = *new Pool;

#ifndef _WIN32
/// Threads do not survive a fork. With an empty pool, parent and child each start new ones.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] {
      pool.mutex.lock();
      pool.idle.clear();
    },
    [] { pool.mutex.unlock(); }, [] { pool.mutex.unlock(); });
#endif

}  // namespace

Helpers::Helpers(size_t wanted) {
  if (wanted == 0) return;
  {
    const std::lock_guard lock(pool.mutex);
    const auto end = std::next(pool.idle.begin(), std::min(wanted, pool.idle.size()));
    borrowed_.splice(borrowed_.end(), pool.idle, pool.idle.begin(), end);
  }
  try {
    while (borrowed_.size() < wanted) borrowed_.emplace_back();
  } catch (const std::exception&) {
    // A smaller team gives the same results.
  }
}

Helpers::~Helpers() {
  if (borrowed_.empty()) return;
  for (Helper& helper : borrowed_) helper.finish();
  // At the front, so that the next call gets the threads that are awake and have warm caches.
  const std::lock_guard lock(pool.mutex);
  pool.idle.splice(pool.idle.begin(), borrowed_);
}

size_t Helpers::size() const { return borrowed_.size(); }

void Helpers::start(FunctionRef<void(size_t)> work) {
  const Cores cores = usable_cores();
  size_t number = 0;
  for (Helper& helper : borrowed_) helper.start(work, ++number, cores);
}

}  // namespace bocage
