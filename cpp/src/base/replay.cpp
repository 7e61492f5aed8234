#include "base/replay.h"

#include <chrono>
#include <queue>
#include <utility>

namespace bocage {
namespace {

/// About how long a thread with no tasks left waits before it takes another's.
constexpr double kSecondsBeforeHelping = 15e-6;

thread_local Replay* innermost = nullptr;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Core {
  double clock = 0;  // since the start of the batch
  size_t number = 0;
  size_t queue = 0;  // whose tasks it is running

  bool operator<(const Core& other) const {
    return std::pair(clock, number) > std::pair(other.clock, other.number);
  }
};

}  // namespace

Replay::Replay(double barrier_per_core)
    : barrier_per_core_(barrier_per_core), start_(now()), outer_(std::exchange(innermost, this)) {}

Replay::~Replay() { innermost = outer_; }

Replay* Replay::current() { return innermost; }

void Replay::run_batch(size_t cores, size_t count, FunctionRef<void(size_t, size_t)> task) {
  const double start = now();
  std::vector<Range> queues;
  std::priority_queue<Core> earliest_first;
  for (size_t core = 0; core < cores; ++core) {
    queues.push_back(first_tasks_of(core, cores, count));
    earliest_first.push({0, core, core});
  }
  double busy = 0, end = 0;
  for (size_t left = count; left > 0;) {
    Core core = earliest_first.top();
    earliest_first.pop();
    if (Range& queue = queues[core.queue]; queue.size() > 0) {
      const double before = now();
      task(queue.begin++, core.number);
      const double seconds = now() - before;
      busy += seconds;
      end = std::max(end, core.clock += seconds);
      --left;
    } else {
      if (core.queue == core.number) core.clock += kSecondsBeforeHelping;
      while (queues[core.queue].size() == 0) core.queue = (core.queue + 1) % cores;
    }
    earliest_first.push(core);
  }
  projection_.busy_seconds += busy / double(cores);
  projection_.idle_seconds += end - busy / double(cores);
  projection_.barrier_seconds += barrier_per_core_ * double(cores);
  ++projection_.barriers;
  projection_.work += busy;
  seconds_in_batches_ += now() - start;
}

Projection Replay::so_far() const {
  Projection projection = projection_;
  projection.serial_seconds = now() - start_ - seconds_in_batches_;
  return projection;
}

double measure_barrier_seconds() {
  constexpr int kBatches = 100'000;
  const double start = now();
  for (int batch = 0; batch < kBatches; ++batch)
    parallel_for(thread_count(), [](size_t, size_t) {});
  return (now() - start) / kBatches;
}

}  // namespace bocage
