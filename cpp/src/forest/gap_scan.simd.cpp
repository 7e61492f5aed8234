#include "forest/gap_scan.h"

#include "base/lanes.h"

BOCAGE_SIMD_BEGIN

using namespace forest;

namespace {

using Doubles = Vector<double>;
using Words = Vector<u64>;
using Integers = Vector<i64>;
constexpr size_t kWidth = kLanes<u64>;

struct LaneSums {
  Words amounts{}, masses{};

  /// Adds the label in the lanes where a >= b.
  void add_where(Doubles a, Doubles b, LabelSums label) {
#if BOCAGE_VECTOR_BYTES == 64
    amounts = a >= b ? amounts + u64(label.amount) : amounts;
    masses = a >= b ? masses + label.mass : masses;
#else
    amounts += Words(a >= b) & u64(label.amount);
    masses += Words(a >= b) & label.mass;
#endif
  }
};

/// Running sums over slots, a vector of them at a time.
class RunningLabels {
 public:
#if BOCAGE_VECTOR_BYTES == 32
  explicit RunningLabels(LabelSums start) : sum_{start.amount, i64(start.mass)} {}

  LaneSums next(const u64* words) {
    __m128i through[kWidth];
    for (size_t i = 0; i < kWidth; ++i)
      through[i] = sum_ = _mm_add_epi64(sum_, __m128i(load<u64, 2>(words + 2 * i)));
    const auto even = Words(_mm256_set_m128i(through[2], through[0]));
    const auto odd = Words(_mm256_set_m128i(through[3], through[1]));
    return {unzip<0>(even, odd), unzip<1>(even, odd)};
  }

 private:
  __m128i sum_;
#else
  explicit RunningLabels(LabelSums start) : start_(start) {}

  LaneSums next(const u64* words) {
    const Words first = load(words), second = load(words + kWidth);
    return {amounts_.next(pick<0, 2>(first, second)) + u64(start_.amount),
            masses_.next(pick<1, 2>(first, second)) + start_.mass};
  }

 private:
  LabelSums start_;
  RunningSum amounts_, masses_;
#endif
};

/// As MeanGap::score_of, or -infinity where a child is too small.
inline Doubles score_of(LaneSums sums, const GapRules& rules) {
  const Doubles left = to_double(Integers(sums.amounts)), right = double(rules.total.amount) - left;
  const Doubles left_weight = to_double(Integers(sums.masses >> 32));
  const Doubles right_weight = double(rules.total.weight()) - left_weight;
  const Doubles gap = left * right_weight - right * left_weight;
  const auto rows = Integers(sums.masses & 0xffffffff);
  const Integers room = (rows - i64{rules.least_rows}) |
                        (i64{rules.total.rows()} - i64{rules.least_rows} - rows) |
                        Integers(smaller(left_weight, right_weight) - rules.least_weight);
  return room < 0 ? broadcast(-kInfinity) : gap * gap / (left_weight * right_weight);
}

/// The best boundary that each lane has seen.
struct Leaders {
  Doubles scores, places;
  LaneSums left;

  /// Takes the lanes of `other` where a > b.
  void take_where(Doubles a, Doubles b, const Leaders& other) {
    places = a > b ? other.places : places;
    left.amounts = a > b ? other.left.amounts : left.amounts;
    left.masses = a > b ? other.left.masses : left.masses;
    scores = a > b ? other.scores : scores;
  }
};

inline Leaders no_leaders() { return {broadcast(-kInfinity), Doubles{}, {}}; }

inline Doubles as_doubles(const u32* codes) {
  return to_double(__builtin_convertvector(load<u32, kWidth>(codes), Integers));
}

inline Leaders pair_rows(std::span<const Doubles> codes, const LabelSums* labels, LaneSums extra,
                         const GapRules& rules) {
  Leaders best = no_leaders();
  for (const Doubles own : codes) {
    LaneSums left = extra;
    for (size_t i = 0; i < codes.size(); ++i) left.add_where(own, codes[i], labels[i]);
    const Doubles score = score_of(left, rules);
    // A tie goes to the lower code.
    const Doubles ties = score == best.scores ? best.places - own : Doubles{};
    best.take_where(score > best.scores ? broadcast(1.0) : ties, Doubles{}, {score, own, left});
  }
  return best;
}

}  // namespace

bool scan_slots(std::span<const LabelSums> slots, LabelSums extra, const GapRules& given,
                SlotBoundary& best) {
  const GapRules rules = given;
  Leaders leaders = no_leaders();
  RunningLabels running(extra);
  Doubles places = to_double(lane_numbers<i64>());
  // Past the last slot every row is on the left, which is no boundary.
  for (size_t i = 0; i < slots.size(); i += kWidth, places += double{kWidth}) {
    const LaneSums left = running.next(reinterpret_cast<const u64*>(slots.data() + i));
    const Doubles score = score_of(left, rules);
    leaders.take_where(score, leaders.scores, {score, places, left});
  }
  if (lane_bits(leaders.scores > best.score) == 0) return false;
  const Doubles highest = fold<larger>(leaders.scores);
  places = leaders.scores == highest ? leaders.places : broadcast(kInfinity);
  const int lane = std::countr_zero(lane_bits(places == fold<smaller>(places)));
  best = {
      highest[0], u32(places[lane]), {i64(leaders.left.amounts[lane]), leaders.left.masses[lane]}};
  return true;
}

void scan_abreast(std::span<const BagRow> rows, const LabelSums* labels, Planes<const u8> records,
                  const GapRules& given, FeatureLanes& features) {
  const GapRules rules = given;
  features.missing_left = features.has_missing = features.varies = 0;
  for (size_t first = 0; first < features.count; first += kWidth) {
    Doubles by_row[kMostRowsToPair];
    const std::span<Doubles> codes(by_row, rows.size());
    const auto masks = load<u32, kWidth>(features.masks + first);
    Doubles lowest = broadcast(kInfinity), highest{};
    for (size_t i = 0; i < rows.size(); ++i) {
      Vector<u32, kWidth> words;
      for (size_t lane = 0; lane < kWidth; ++lane) {
        u32 word;
        std::memcpy(&word, records[rows[i].row] + features.offsets[first + lane], sizeof word);
        words[lane] = word;
      }
      codes[i] = to_double(__builtin_convertvector(words & masks, Integers));
      lowest = smaller(codes[i], lowest);
      highest = larger(codes[i], highest);
    }
    const unsigned varies = lane_bits(lowest < highest);
    if (varies == 0) {
      store(features.scores + first, broadcast(-kInfinity));
      continue;
    }
    const Doubles missing = as_doubles(features.missing_codes + first);
    const unsigned has_missing = lane_bits(highest == missing);
    Leaders best = pair_rows(codes, labels, {}, rules);
    if (has_missing != 0) {
      LaneSums extra;
      for (size_t i = 0; i < rows.size(); ++i) extra.add_where(codes[i], missing, labels[i]);
      const Leaders other = pair_rows(codes, labels, extra, rules);
      features.missing_left |= lane_bits(other.scores > best.scores) << first;
      best.take_where(other.scores, best.scores, other);
    }
    Doubles above = highest;
    for (const Doubles code : codes) above = code > best.places ? smaller(code, above) : above;

    store(features.scores + first, best.scores);
    store(features.below + first, best.places);
    store(features.above + first, above);
    store(features.amounts + first, best.left.amounts);
    store(features.masses + first, best.left.masses);
    features.has_missing |= has_missing << first;
    features.varies |= varies << first;
  }
}

BOCAGE_SIMD_END
