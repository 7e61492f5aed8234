// What the engine asks of a group of ranks. Only integers are ever added across ranks, so the
// order of a reduction cannot change a result. Every rank makes the same calls in the same order,
// from the thread that called into the engine.
#pragma once

#include <cstring>

#include "base/types.h"

namespace bocage {

enum class Reduction { sum, max };

using Bytes = std::vector<std::byte>;

/// Rows that are neighbours both on their rank and in the whole table.
struct RowRun {
  size_t first_row;  // in the whole table
  size_t rows;
};

class Collective {
 public:
  virtual ~Collective() = default;

  virtual size_t rank() const = 0;
  virtual size_t size() const = 0;

  /// Where this rank's training rows stand, if the whole table is not the ranks' rows joined in
  /// rank order. A scheduler may have dealt its partitions out in any way.
  virtual std::span<const RowRun> row_runs() const { return {}; }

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
  std::span<const RowRun> runs = {};  // in place of `first_row`, unless empty

  /// Cuts `rows` into pieces, and calls visit(piece, shift). Row + shift is a row's global number.
  template <class Visitor>
  void for_each_piece(Range rows, const Visitor& visit) const {
    if (runs.empty()) return visit(rows, u32(first_row));
    size_t start = 0;
    for (const RowRun run : runs) {
      const Range piece{std::max(rows.begin, start), std::min(rows.end, start + run.rows)};
      if (piece.begin < piece.end) visit(piece, u32(run.first_row - start));
      start += run.rows;
    }
  }
};

RowPlace place_rows(Collective& ranks, size_t local_rows);

}  // namespace bocage
