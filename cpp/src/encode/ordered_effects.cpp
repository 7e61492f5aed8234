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

/// Numbers the keys as they first occur, and lists them in `distinct`. Rows with no key get
/// the number after the last.
std::vector<u32> number_keys(std::span<const u64> keys, std::vector<u64>& distinct) {
  std::unordered_map<u64, u32> seen;
  std::vector<u32> numbers(keys.size(), ~u32{0});
  for (size_t row = 0; row < keys.size(); ++row) {
    if (keys[row] == kNoKey) continue;
    const auto [entry, is_new] = seen.try_emplace(keys[row], u32(distinct.size()));
    if (is_new) distinct.push_back(keys[row]);
    numbers[row] = entry->second;
  }
  for (u32& number : numbers) number = std::min(number, u32(distinct.size()));
  return numbers;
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

KeyValues ordered_effects(std::span<const u64> keys, const Derivatives& derivatives, RowOrder order,
                          Planes<float> columns) {
  KeyValues result;
  const std::vector<u32> numbers = number_keys(keys, result.keys);
  const size_t effects = derivatives.priors.size(), width = effects + 1, count = result.keys.size();
  result.values.resize(count * width);

  for (size_t output = 0; output < effects; ++output) {
    const double prior = derivatives.priors[output];
    std::vector<Sums> sums(count + 1);
    for_each_block(order, [&](std::span<const u32> block) {
      for (const u32 row : block) columns[output][row] = sums[numbers[row]].effect(prior);
      for (const u32 row : block) {
        sums[numbers[row]].gradient += derivatives.gradients[output][row];
        sums[numbers[row]].hessian += derivatives.hessians[output][row];
      }
      sums[count] = {};
    });
    for (size_t number = 0; number < count; ++number) {
      result.values[number * width + output] = sums[number].effect(prior);
    }
  }

  std::vector<u32> sizes(count + 1);
  for (const u32 number : numbers) ++sizes[number];
  for_each_block(order, [&](std::span<const u32> block) {
    for (const u32 row : block) --sizes[numbers[row]];
    for (const u32 row : block) {
      columns[effects][row] = numbers[row] < count ? float(sizes[numbers[row]]) : 0;
    }
    for (const u32 row : block) ++sizes[numbers[row]];
  });
  for (size_t number = 0; number < count; ++number) {
    result.values[number * width + effects] = float(sizes[number]);
  }
  return result;
}

}  // namespace bocage
