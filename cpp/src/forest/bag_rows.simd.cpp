#include "forest/bag_rows.h"

#include "base/lanes.h"

BOCAGE_SIMD_BEGIN

using forest::BagRow, forest::LabelSums;

namespace {

using Words = Vector<u64>;
using Integers = Vector<i64>;
using Doubles = Vector<double>;
constexpr size_t kWidth = kLanes<u64>;
static_assert(sizeof(BagRow) == 2 * sizeof(u64) && sizeof(LabelSums) == 2 * sizeof(u64));

struct Twice {
  static constexpr size_t of(size_t lane) { return lane / 2; }
};

/// The normal, positive floats in the upper halves of the lanes.
inline Doubles upper_floats(Words words) {
  constexpr u64 kExponentGap = u64{1023 - 127} << 52;
  return Doubles((words >> 32 << 29) + kExponentGap);
}

/// Rounds down, from 0 to 2^51.
inline Integers whole_part(Doubles values) {
#if BOCAGE_VECTOR_BYTES == 64
  return __builtin_convertvector(values, Integers);
#else
  const Doubles bias = broadcast(0x1p52), biased = values + bias;
  return Integers(Words(biased) - Words(bias) + Words(biased - bias > values));
#endif
}

/// As NodeLabels::mass_of, with amount_of(weights, targets) for the amounts.
template <class AmountOf>
LabelSums label(std::span<const BagRow> rows, double weight_scale, LabelSums* labels,
                const AmountOf& amount_of) {
  Words amounts{}, masses{};
  for (size_t i = 0; i < rows.size(); i += kWidth) {
    const u64* words = reinterpret_cast<const u64*>(rows.data() + i);
    const Words first = load(words), second = load(words + kWidth);
    const Integers is_row = unzipped_pairs() < i64(rows.size() - i);
    const Doubles scaled = upper_floats(unzip<0>(first, second)) * weight_scale;
    const Integers weight = whole_part(larger(scaled + 0.5, broadcast(1.0)));
    const auto amount = Words(amount_of(weight, Doubles(unzip<1>(first, second))) & is_row);
    const Words mass = (Words(weight) << 32 | 1) & Words(is_row);
    u64* out = reinterpret_cast<u64*>(labels + i);
    store(out, unzip<0>(amount, mass));
    store(out + kWidth, unzip<1>(amount, mass));
    amounts += amount;
    masses += mass;
  }
  LabelSums sum;
  for (size_t lane = 0; lane < kWidth; ++lane) sum += {i64(amounts[lane]), masses[lane]};
  return sum;
}

}  // namespace

size_t partition_bag(std::span<BagRow> rows, const u32* codes, u32 first_right, u32 also_left,
                     BagRow* spare) {
  BagRow *left = rows.data(), *right = spare;
  size_t i = 0;
#if BOCAGE_VECTOR_BYTES == 64  // a narrower register holds too few rows to gain
  constexpr size_t kRows = kWidth / 2;
  for (; i + kRows <= rows.size(); i += kRows) {
    const auto own = __builtin_convertvector(load<u32, kWidth>(codes + i), Integers);
    const Integers twice = shuffle<Twice>(own, own);
    const unsigned lanes =
        lane_bits(twice - i64{first_right}) | lane_bits((twice ^ i64{also_left}) - 1);
    const Words run = load(reinterpret_cast<const u64*>(rows.data() + i));
    store(left, compress(run, lanes));
    store(right, compress(run, lanes ^ kAllLanes));
    left += std::popcount(lanes) / 2;
    right += kRows - std::popcount(lanes) / 2;
  }
#endif
  for (; i < rows.size(); ++i) {
    const bool is_left = (codes[i] < first_right) | (codes[i] == also_left);
    *left = *right = BagRow(rows[i]);
    left += is_left;
    right += !is_left;
  }
  std::copy(spare, right, left);
  return size_t(left - rows.data());
}

LabelSums label_classes(std::span<const BagRow> rows, double weight_scale, double second,
                        LabelSums* labels) {
  return label(rows, weight_scale, labels, [=](Integers weights, Doubles classes) {
    return classes >= second ? weights : Integers{};
  });
}

LabelSums label_numbers(std::span<const BagRow> rows, double weight_scale, double origin,
                        double scale, LabelSums* labels) {
  return label(rows, weight_scale, labels, [=](Integers weights, Doubles targets) {
    return whole_part((targets - origin) * scale * to_double(weights));
  });
}

BOCAGE_SIMD_END
