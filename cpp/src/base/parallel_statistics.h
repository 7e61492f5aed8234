// What predicts a machine with more cores: how often threads meet, and how long they share work.
#pragma once

#include "base/types.h"

namespace bocage {

struct ParallelStatistics {
  u64 barriers = 0;
  double shared_seconds = 0;  // from handing out each batch to the end of its last task
};

/// Totals over all the teams that the calling thread has led.
ParallelStatistics parallel_statistics();

}  // namespace bocage
