// All threading. `with_threads` forms a team, in which the calling thread runs the
// algorithm and hands batches of tasks to the rest of the team through `parallel_for`.
#pragma once

#include <memory>
#include <type_traits>

#include "base/types.h"

namespace bocage {

/// A callable that is borrowed for the length of a call.
template <class Signature>
class FunctionRef;

template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Function>
    requires(!std::is_same_v<Function, FunctionRef>)
  FunctionRef(const Function& function)
      : function_(std::addressof(function)), call_([](const void* self, Arguments... arguments) {
          return (*static_cast<const Function*>(self))(arguments...);
        }) {}

  Result operator()(Arguments... arguments) const { return call_(function_, arguments...); }

 private:
  const void* function_;
  Result (*call_)(const void*, Arguments...);
};

/// Runs `body` on the calling thread, with a team of `threads` behind `parallel_for`.
/// `poll` is called on that thread every few hundredths of a second, and throws to stop the work.
void with_threads(int threads, FunctionRef<void()> body, void (*poll)() = nullptr);

/// How many threads a `parallel_for` from here would use: 1 inside a task, or with no team.
size_t thread_count();

/// Runs task(index, thread) for each index below `count`, with thread < thread_count().
/// A thread starts on its own run of indices, so equal batches meet warm caches, and helps
/// the others once it has waited a little. The first exception cancels the remaining tasks and is
/// rethrown.
void parallel_for(size_t count, FunctionRef<void(size_t, size_t)> task);

/// The indices that `thread` starts on. Rounding up gives the odd tasks to the first threads, which
/// start soonest.
constexpr Range first_tasks_of(size_t thread, size_t threads, size_t count) {
  return {divide_up(count * thread, threads), divide_up(count * (thread + 1), threads)};
}

/// Runs task(block, thread) over [0, count) in blocks of `block_size`.
template <class Task>
void parallel_blocks(size_t count, size_t block_size, const Task& task) {
  parallel_for(divide_up(count, block_size), [&](size_t block, size_t thread) {
    task(Range{block * block_size, std::min(count, (block + 1) * block_size)}, thread);
  });
}

/// Throws if the work has been interrupted. `parallel_for` calls it between tasks; so should any
/// loop that can run for a second.
void check_interrupt();

}  // namespace bocage
