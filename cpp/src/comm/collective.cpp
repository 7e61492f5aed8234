#include "comm/collective.h"

#include <bit>

namespace bocage {
namespace {

class Solo final : public Collective {
 public:
  size_t rank() const override { return 0; }

  size_t size() const override { return 1; }

  void allreduce(std::span<i64>, Reduction) override {}

  void reduce_scatter(std::span<const i64> values, std::span<const size_t>,
                      std::span<i64> own_sums) override {
    std::copy(values.begin(), values.end(), own_sums.begin());
  }

  std::vector<Bytes> allgather(std::span<const std::byte> message) override {
    return {Bytes(message.begin(), message.end())};
  }
};

}  // namespace

Collective& solo() {
  static Solo instance;
  return instance;
}

i64 global_sum(Collective& ranks, i64 value) {
  ranks.allreduce({&value, 1}, Reduction::sum);
  return value;
}

void global_max(Collective& ranks, std::span<double> values) {
  if (ranks.size() == 1) return;
  // Doubles that are not negative have the order of their bit patterns.
  std::vector<i64> bits;
  for (const double value : values) bits.push_back(std::bit_cast<i64>(value));
  ranks.allreduce(bits, Reduction::max);
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::bit_cast<double>(bits[i]);
}

RowPlace place_rows(Collective& ranks, size_t local_rows) {
  const std::vector<size_t> counts = global_join<size_t>(ranks, {&local_rows, 1});
  RowPlace place{.runs = ranks.row_runs()};
  for (size_t rank = 0; rank < counts.size(); ++rank) {
    if (rank < ranks.rank()) place.first_row += counts[rank];
    place.total_rows += counts[rank];
  }
  return place;
}

}  // namespace bocage
