#include "objective/relevance.h"

#include <numeric>

#include "base/math.h"
#include "base/simd.h"

namespace {

void sort_by_score(std::span<const double> scores, bocage::u32* order) {
  using bocage::math::order_key;
  std::iota(order, order + scores.size(), 0);
  std::stable_sort(order, order + scores.size(),
                   [&](auto a, auto b) { return order_key(scores[a]) > order_key(scores[b]); });
}

}  // namespace

BOCAGE_SIMD_BEGIN

/// A row's position is the number of rows that beat it. Counting them is quadratic, but it has no
/// branch to mispredict, and it outruns a sort on queries of up to several hundred rows.
void order_by_score(std::span<const double> scores, u32* order) {
  constexpr size_t kWidth = kLanes<i64>;
  constexpr size_t kMostCounted = kWidth > 2 ? 96 * kWidth : 32;
  const size_t count = scores.size();
  if (count > kMostCounted) return sort_by_score(scores, order);

  i64 keys[kMostCounted + kWidth], lanes[kWidth];
  for (size_t i = 0; i < count; ++i) keys[i] = math::order_key(scores[i]);
  std::fill_n(keys + count, kWidth, 0);
  std::iota(lanes, lanes + kWidth, 0);
  for (size_t first = 0; first < count; first += kWidth) {
    const size_t end = std::min(first + kWidth, count);
    const Vector<i64> own = load(keys + first);
    Vector<i64> position = {};
    for (size_t i = 0; i < first; ++i) position = keys[i] >= own ? position + 1 : position;
    for (size_t i = first; i < end; ++i) {
      const Vector<i64> bar = load(lanes) > i64(i - first) ? own - 1 : own;
      position = keys[i] > bar ? position + 1 : position;
    }
    for (size_t i = end; i < count; ++i) position = keys[i] > own ? position + 1 : position;
    for (size_t i = first; i < end; ++i) order[position[i - first]] = u32(i);
  }
}

BOCAGE_SIMD_END
