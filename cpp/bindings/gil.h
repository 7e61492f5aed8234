// Letting go of the GIL and taking it back, in a way that is safe in a daemon thread.
//
// Before 3.14, an interpreter that is exiting ends a thread that asks for the GIL by unwinding its
// stack, which aborts the process if it meets a C++ destructor or handler. Here the thread sleeps
// until the process is gone, as it does from 3.14 on.
#pragma once

#include <Python.h>

#include <chrono>
#include <thread>

namespace bocage {

[[noreturn]] inline void sleep_until_exit() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

/// Set by an `atexit` function. This thread goes on running Python while the interpreter exits.
inline thread_local bool is_exiting_thread = false;

inline bool is_left_behind() { return !Py_IsInitialized() && !is_exiting_thread; }

/// Not inlined, since a destructor that calls it would end the process before any clean-up.
template <class Take>
[[gnu::noinline]] void take_gil_or_sleep(const Take& take) {
  struct Guard {
    bool is_unwound = true;

    ~Guard() {
      if (is_unwound) sleep_until_exit();
    }
  } guard;

  take();
  guard.is_unwound = false;
}

class GilReleased {
 public:
  GilReleased() : thread_(PyEval_SaveThread()) {}

  ~GilReleased() {
    take_gil_or_sleep([&] { PyEval_RestoreThread(thread_); });
  }

 private:
  PyThreadState* thread_;
};

class GilHeld {
 public:
  GilHeld() {
    if (is_left_behind()) sleep_until_exit();
    take_gil_or_sleep([&] { before_ = PyGILState_Ensure(); });
  }

  ~GilHeld() {
    // The thread may also be ended within the Python code that it has called.
    if (is_left_behind()) sleep_until_exit();
    PyGILState_Release(before_);
  }

 private:
  PyGILState_STATE before_;
};

}  // namespace bocage
