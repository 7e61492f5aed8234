// What the engine asks of a group of ranks. Only integers are ever added across ranks, so the
// order of a reduction cannot change a result. Every rank makes the same calls in the same order,
// from the thread that called into the engine.
#pragma once

#include <cstring>

#include "base/types.h"

namespace bocage {

enum class Reduction { sum, max };

using Bytes = std::vector<std::byte>;

class Collective {
 public:
  virtual ~Collective() = default;

  virtual size_t rank() const = 0;
  virtual size_t size() const = 0;

  /// Replaces `values` on every rank with their reduction over the ranks.
  virtual void allreduce(std::span<i64> values, Reduction reduction) = 0;

  /// `values` holds one run for each rank, of `counts[rank]` numbers. Each rank receives only the
  /// sum of its own run.
  virtual void reduce_scatter(std::span<const i64> values, std::span<const size_t> counts,
                              std::span<i64> own_sums) = 0;

  /// Every rank's message, in rank order. Their lengths may differ.
  virtual std::vector<Bytes> allgather(std::span<const std::byte> message) = 0;
};

/// The group of one process. It has no state, so any thread may use it.
Collective& solo();

i64 global_sum(Collective& ranks, i64 value);

/// Replaces each value with its maximum over the ranks. None may be negative or NaN.
void global_max(Collective& ranks, std::span<double> values);

/// The ranks' arrays, joined in rank order.
template <class T>
std::vector<T> global_join(Collective& ranks, std::span<const T> values) {
  std::vector<T> joined;
  for (const Bytes& part : ranks.allgather(std::as_bytes(values))) {
    if (part.empty()) continue;
    const size_t start = joined.size();
    joined.resize(start + part.size() / sizeof(T));
    std::memcpy(joined.data() + start, part.data(), part.size());
  }
  return joined;
}

/// Where this rank's rows stand among all the ranks' rows.
struct RowPlace {
  size_t first_row = 0;
  size_t total_rows = 0;
};

RowPlace place_rows(Collective& ranks, size_t local_rows);

}  // namespace bocage
