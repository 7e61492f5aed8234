// What a fit would take on cores that this machine lacks.
//
// During a replay a team has no helpers. Its work is planned for the threads that were asked for,
// and the calling thread runs every task, charging its time to the core that would have had it.
// That shows serial work, uneven tasks, and work that grows with the team. It cannot show what
// cores cost each other in memory bandwidth and cache lines. Nor can it project a forest, whose
// tasks take trees from a common queue: in a replay the first would take them all.
#pragma once

#include "base/parallel.h"

namespace bocage {

/// Where the projected time goes. The four parts add up to it.
struct Projection {
  double serial_seconds = 0;  // outside any batch
  double busy_seconds = 0;    // in tasks, for the average core
  double idle_seconds = 0;    // waiting for the last task of a batch, likewise
  double barrier_seconds = 0;
  u64 barriers = 0;
  double work = 0;  // seconds in tasks, over all cores
};

/// Covers the teams that the calling thread forms while it lives.
class Replay {
 public:
  /// A barrier is taken to cost `barrier_per_core` seconds for each core, since one
  /// thread writes to every queue and all of them write to one counter.
  explicit Replay(double barrier_per_core);
  ~Replay();

  /// Null if there is none.
  static Replay* current();

  void run_batch(size_t cores, size_t count, FunctionRef<void(size_t, size_t)> task);

  Projection so_far() const;

 private:
  double barrier_per_core_;
  double start_;
  double seconds_in_batches_ = 0;
  Projection projection_;
  Replay* outer_;
};

/// The time of a batch of empty tasks on the current team.
double measure_barrier_seconds();

}  // namespace bocage
