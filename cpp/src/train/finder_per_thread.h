// Threads on small data: each has a whole finder of its own, for its own features.
//
// Every worker divides all the rows for itself. That repeats some work, but nothing except the
// winning splits crosses between cores, and on data that fits in cache crossing costs more.
#pragma once

#include <functional>
#include <memory>

#include "split/gradient_finder.h"

namespace bocage {

using FinderFactory = std::function<std::unique_ptr<GradientFinder>()>;

/// `groups` are lists of features that are best searched together. Together they hold every
/// feature that can be split on.
std::unique_ptr<GradientFinder> make_finder_per_thread(FinderFactory make_worker,
                                                       size_t feature_count,
                                                       std::vector<std::vector<u32>> groups);

}  // namespace bocage
