// How many threads a call may use, and where they may run. OpenMP starts none of them, but its
// settings are how users, threadpoolctl and joblib limit a library. A build without OpenMP, as
// on macOS and Windows, reads the two environment variables itself.
#pragma once

#include <bitset>
#include <thread>

namespace bocage {

/// A bit for each core. None is set where the system does not say.
using Cores = std::bitset<1024>;

/// The calling thread's affinity, within OpenMP's places if it has any.
///
/// Under OMP_PROC_BIND, OMP_PLACES or GOMP_CPU_AFFINITY, any library's OpenMP runtime pins the
/// thread that loads it to the first place. That is no limit on a team, which gets all the places.
Cores usable_cores();

void confine(std::thread& thread, const Cores& cores);

/// The thread count that OpenMP offers, which follows OMP_NUM_THREADS and threadpoolctl.
int openmp_thread_limit();

/// OMP_THREAD_LIMIT, which also holds for a count that was asked for.
int openmp_hard_limit();

bool has_openmp();

}  // namespace bocage
