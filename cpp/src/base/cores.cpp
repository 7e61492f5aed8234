#include "base/cores.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif
#ifdef __linux__
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#endif

namespace bocage {
namespace {

/// Where an OpenMP runtime binds its threads. Empty if it does not.
struct Places {
  Cores first, all;
  int (*max_threads)() = nullptr;
};

#ifdef __linux__
template <class Signature>
Signature* function_in(void* library, const char* name) {
  return reinterpret_cast<Signature*>(dlsym(library, name));
}

Places places_of(void* runtime) {
  const auto binds = function_in<int()>(runtime, "omp_get_proc_bind");
  const auto count = function_in<int()>(runtime, "omp_get_num_places");
  const auto size_of = function_in<int(int)>(runtime, "omp_get_place_num_procs");
  const auto cores_of = function_in<void(int, int*)>(runtime, "omp_get_place_proc_ids");
  if (count == nullptr || !binds()) return {};
  Places places;
  for (int place = 0; place < count(); ++place) {
    std::vector<int> cores(size_of(place));
    cores_of(place, cores.data());
    for (const size_t core : cores) {
      if (core < places.all.size()) places.all.set(core);
    }
    if (place == 0) places.first = places.all;
  }
  places.max_threads = function_in<int()>(runtime, "omp_get_max_threads");
  return places;
}

/// Wheels bring their own copies of GCC's runtime. Each copy that is loaded after the first finds
/// the thread pinned, and believes that the machine has one place. So the widest is right.
Places widest_places() {
  std::vector<std::string> paths;
  const auto add_runtime = [](dl_phdr_info* library, size_t, void* found) {
    if (std::string_view(library->dlpi_name).find("/libgomp") != std::string_view::npos) {
      static_cast<std::vector<std::string>*>(found)->push_back(library->dlpi_name);
    }
    return 0;
  };
  dl_iterate_phdr(add_runtime, &paths);
  Places widest;
  for (const std::string& path : paths) {
    void* runtime = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    const Places places = runtime != nullptr ? places_of(runtime) : Places{};
    if (places.all.count() > widest.all.count()) widest = places;
  }
  return widest;
}

Cores affinity() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? std::bit_cast<Cores>(set) : Cores{};
}
#else
Places widest_places() { return {}; }

Cores affinity() { return {}; }
#endif

const Places kPlaces = widest_places();

}  // namespace

Cores usable_cores() {
  const Cores own = affinity();
  if (own == kPlaces.first) return kPlaces.all;
  return (own & kPlaces.all).any() ? own & kPlaces.all : own;
}

void confine([[maybe_unused]] std::thread& thread, [[maybe_unused]] const Cores& cores) {
#ifdef __linux__
  const auto set = std::bit_cast<cpu_set_t>(cores);
  pthread_setaffinity_np(thread.native_handle(), sizeof set, &set);
#endif
}

#ifdef _OPENMP
int openmp_thread_limit() {
  const int offered = kPlaces.max_threads ? kPlaces.max_threads() : omp_get_max_threads();
  return std::min(offered, openmp_hard_limit());
}

int openmp_hard_limit() { return omp_get_thread_limit(); }

bool has_openmp() { return true; }
#else
namespace {

/// The count that an environment variable starts with, as "4" and "4,2" do. Otherwise no limit.
int limit_in(const char* variable) {
  const char* text = std::getenv(variable);
  int count = 0;
  if (text != nullptr) std::from_chars(text, text + std::strlen(text), count);
  return count > 0 ? count : std::numeric_limits<int>::max();
}

// Read once, as a runtime does when it is loaded.
const int kOffered = limit_in("OMP_NUM_THREADS");
const int kHardLimit = limit_in("OMP_THREAD_LIMIT");

}  // namespace

int openmp_thread_limit() { return std::min(kOffered, kHardLimit); }

int openmp_hard_limit() { return kHardLimit; }

bool has_openmp() { return false; }
#endif

}  // namespace bocage
