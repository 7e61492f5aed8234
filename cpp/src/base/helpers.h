// The threads behind a team. They are the engine's own, and wait in a pool between calls.
//
// OpenMP's threads would not do. GCC's runtime hangs in the child of a fork if any library has
// used it before, and ends the process when the system refuses a thread.
#pragma once

#include <list>
#include <thread>

#include "base/parallel.h"

namespace bocage {

constexpr int kSpinsBeforeYield = 1024;

/// One step of a busy wait. A long wait lets other threads have the core.
inline void wait_a_moment(int spins) {
  if (spins >= kSpinsBeforeYield) return std::this_thread::yield();
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

class Helper;

/// Threads that are borrowed from the pool for the life of this object.
class Helpers {
 public:
  /// Borrows fewer than `wanted` if the system has no more threads to give.
  explicit Helpers(size_t wanted);

  /// Waits for those that have begun their work. One that has yet to wake is left asleep.
  ~Helpers();

  size_t size() const;

  /// Each helper runs work(its number, from 1), which must not throw.
  void start(FunctionRef<void(size_t)> work);

 private:
  std::list<Helper> borrowed_;
};

}  // namespace bocage
