#include <doctest/doctest.h>

#include <atomic>
#include <stdexcept>
#include <thread>

#include "base/parallel.h"
#include "base/replay.h"

using namespace bocage;

TEST_CASE("every task runs once, on a thread of the team, and nested loops run in place") {
  with_threads(7, [] {
    for (size_t count = 0; count < 200; ++count) {
      std::vector<int> runs(count);
      std::atomic<bool> in_range = true;
      parallel_for(count, [&, threads = thread_count()](size_t index, size_t thread) {
        if (thread >= threads || thread_count() != 1) in_range = false;
        parallel_for(3, [&](size_t, size_t) { ++runs[index]; });
      });
      CHECK(in_range);
      CHECK(runs == std::vector<int>(count, 3));
    }
  });
}

TEST_CASE("a task's exception reaches the caller, and the team can go on") {
  with_threads(4, [] {
    const auto failing = [](size_t index, size_t) {
      if (index == 90) throw std::out_of_range("task");
    };
    CHECK_THROWS_AS(parallel_for(100, failing), std::out_of_range);
    std::atomic<size_t> sum = 0;
    parallel_for(100, [&](size_t index, size_t) { sum += index; });
    CHECK(sum == 4950);
  });
}

TEST_CASE("a replay runs every task itself, and charges a lone long task to one core") {
  constexpr size_t kCores = 16;
  const Replay replay(1.0);
  std::vector<int> runs(100);
  with_threads(kCores, [&, caller = std::this_thread::get_id()] {
    CHECK(thread_count() == kCores);
    parallel_for(runs.size(), [&](size_t index, size_t thread) {
      runs[index] += thread < kCores && std::this_thread::get_id() == caller;
      if (index == 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    });
  });
  CHECK(runs == std::vector<int>(100, 1));
  const Projection projection = replay.so_far();
  CHECK(projection.barriers == 1);
  CHECK(projection.barrier_seconds == kCores);
  CHECK(projection.busy_seconds >= 0.005 / kCores);
  CHECK(projection.busy_seconds + projection.idle_seconds >= 0.005);
}
