#include "encode/ordered_effects.h"

#include <unordered_map>

#include "encode/lookup.h"

namespace bocage {
namespace {

struct Sums {
  double gradient = 0;
  double hessian = 0;

  float effect(double prior) const { return float(-gradient / (hessian + prior)); }
};

/// Numbers the cells as they first occur, and lists their keys in `distinct`. Rows in no cell get
/// the number after the last.
std::vector<u32> number_cells(std::span<const u64> keys, std::vector<u64>& distinct) {
  std::unordered_map<u64, u32> numbers;
  std::vector<u32> cells(keys.size(), ~u32{0});
  for (size_t row = 0; row < keys.size(); ++row) {
    if (keys[row] == kNoCell) continue;
    const auto [entry, is_new] = numbers.try_emplace(keys[row], u32(distinct.size()));
    if (is_new) distinct.push_back(keys[row]);
    cells[row] = entry->second;
  }
  for (u32& cell : cells) cell = std::min(cell, u32(distinct.size()));
  return cells;
}

template <class Visitor>
void for_each_block(RowOrder order, const Visitor& visit) {
  size_t begin = 0;
  for (const u32 end : order.block_ends) {
    visit(order.rows.subspan(begin, end - begin));
    begin = end;
  }
}

}  // namespace

CellValues ordered_effects(std::span<const u64> keys, const Signals& signals, RowOrder order,
                           Planes<float> columns) {
  CellValues result;
  const std::vector<u32> cells = number_cells(keys, result.keys);
  const size_t effects = signals.priors.size(), width = effects + 1, count = result.keys.size();
  result.values.resize(count * width);

  for (size_t signal = 0; signal < effects; ++signal) {
    const double prior = signals.priors[signal];
    std::vector<Sums> sums(count + 1);
    for_each_block(order, [&](std::span<const u32> block) {
      for (const u32 row : block) columns[signal][row] = sums[cells[row]].effect(prior);
      for (const u32 row : block) {
        sums[cells[row]].gradient += signals.gradients[signal][row];
        sums[cells[row]].hessian += signals.hessians[signal][row];
      }
      sums[count] = {};
    });
    for (size_t cell = 0; cell < count; ++cell) {
      result.values[cell * width + signal] = sums[cell].effect(prior);
    }
  }

  std::vector<u32> sizes(count + 1);
  for (const u32 cell : cells) ++sizes[cell];
  for_each_block(order, [&](std::span<const u32> block) {
    for (const u32 row : block) --sizes[cells[row]];
    for (const u32 row : block) {
      columns[effects][row] = cells[row] < count ? float(sizes[cells[row]]) : 0;
    }
    for (const u32 row : block) ++sizes[cells[row]];
  });
  for (size_t cell = 0; cell < count; ++cell) {
    result.values[cell * width + effects] = float(sizes[cell]);
  }
  return result;
}

}  // namespace bocage
