// A place is a boundary in the list of values: place i lies just below value i. The column is first
// cut into sections at the places that mean something, and the sections then share out the bins.
#include "data/bin_ends.h"

#include <queue>

#include "data/bin_loads.h"

namespace bocage {
namespace {

/// A spike has this many times the rows of a value beside it.
constexpr i64 kSpikeRatio = 6;
/// A gap is wide if it exceeds the span of a bin beside it, and of at least this many values.
constexpr size_t kGapWindow = 24;
/// Sections that are too light to fill their bin may waste this share of the bins, or one.
constexpr double kSpareShare = 1.0 / 16;
/// Less is spent on a heavy value, which makes up most of its bin anyway, and on spikes where there
/// are too many to serve.
constexpr double kMinorSpareShare = 1.0 / 128;
constexpr size_t kFewLandmarks = 32;
/// This many bins can spare one for each end value.
constexpr size_t kBinsForEndValues = 48;
/// This many bins stand in for exact splits, and can afford to part the far values of a heavy tail.
constexpr size_t kManyBins = 512;

/// The ends of the column, and the places on either side of zero.
std::vector<size_t> sign_places(const DistinctValues& column, size_t max_bins) {
  const auto& values = column.values;
  const auto [first, last] = std::equal_range(values.begin(), values.end(), 0.0);
  std::vector<size_t> places{0};
  for (const auto place : {size_t(first - values.begin()), size_t(last - values.begin())}) {
    if (place == places.back() || place == column.size() || places.size() == max_bins) continue;
    const i64 fewer =
        std::min(column.rows_in({places.back(), place}), column.rows_in({place, column.size()}));
    // One of only two or three bins is too much to spend on a few rows.
    if (max_bins >= 4 || 16 * fewer >= column.rows()) places.push_back(place);
  }
  places.push_back(column.size());
  return places;
}

std::vector<size_t> end_at_every_value(const DistinctValues& column, i64 min_bin_rows) {
  const auto& values = column.values;
  std::vector<size_t> ends;
  ends.reserve(values.size());
  for (size_t begin = 0, end = 1; end <= values.size(); ++end) {
    if (end == values.size() || column.rows_in({begin, end}) >= min_bin_rows ||
        (values[end - 1] <= 0 && values[end] >= 0)) {
      ends.push_back(begin = end);
    }
  }
  return ends;
}

/// The places whose gap exceeds the span of the `window` values on one side of it.
std::vector<size_t> wide_gaps(std::span<const double> values, size_t window) {
  const size_t count = values.size(), step = window / 4;
  std::vector<size_t> places;
  for (size_t first = 1; first < count; first += step) {
    const size_t end = std::min(first + step, count);
    // No gap of a block is wider than the block, and all its windows cover these two spans.
    const double width = values[end - 1] - values[first - 1];
    if (end > window && first + window < count &&
        width <= values[first - 1] - values[end - 1 - window] &&
        width <= values[first + window] - values[end - 1]) {
      continue;
    }
    for (size_t place = first; place < end; ++place) {
      const double gap = values[place] - values[place - 1];
      if ((place > window && gap > values[place - 1] - values[place - 1 - window]) ||
          (place + window < count && gap > values[place + window] - values[place])) {
        places.push_back(place);
      }
    }
  }
  return places;
}

/// The places between the far values of a heavy tail, with the widest gap first.
std::vector<size_t> tail_places(std::span<const double> values) {
  const auto gap = [&](size_t place) { return values[place] - values[place - 1]; };
  const double middle_half = values[values.size() * 3 / 4] - values[values.size() / 4];
  std::vector<size_t> places;
  for (size_t place = 1; place < values.size(); ++place) {
    if (gap(place) > middle_half / 4) places.push_back(place);
  }
  std::stable_sort(places.begin(), places.end(),
                   [&](size_t a, size_t b) { return gap(a) > gap(b); });
  return places;
}

/// For a column with more values than bins.
class Sections {
 public:
  Sections(const DistinctValues& column, std::vector<size_t> places, size_t bins, i64 min_bin_rows)
      : column_(column),
        places_(std::move(places)),
        bins_(bins),
        min_bin_rows_(min_bin_rows),
        most_rows_(bound_on_rows(column)),
        light_{bins, double(column.rows()) / double(bins)} {
    if (most_rows_ <= most_fine_rows(light_.rows_each)) return;
    light_ = light_bins(column, bins, min_bin_rows);
    running_loads_ = running_loads(column, light_.rows_each);
  }

  std::vector<size_t> bin_ends() {
    cut_at_landmarks();
    const std::vector<size_t> shares = share_bins();
    std::vector<size_t> ends;
    ends.reserve(bins_);
    for (size_t i = 0; i < shares.size(); ++i) divide_evenly(section(i), shares[i], ends);
    return ends;
  }

 private:
  struct Landmark {
    size_t place;
    i64 rows;       // that a cut there would set apart
    bool is_major;  // a gap or an end, as against a spike
  };

  Range section(size_t index) const { return {places_[index], places_[index + 1]}; }

  double load_below(size_t place) const {
    return running_loads_.empty() ? double(column_.below[place]) / light_.rows_each
                                  : running_loads_[place];
  }

  /// How many bins a run of values would fill. No value fills more than one.
  double load(Range run) const { return load_below(run.end) - load_below(run.begin); }

  size_t most_bins(Range run) const {
    return std::clamp<size_t>(size_t(column_.rows_in(run) / min_bin_rows_), 1, run.size());
  }

  double waste(Range run) const { return std::max(1 - load(run), 0.0); }

  /// Both sides of heavy values and of spikes, wide gaps, and the end values. The most important
  /// come first.
  std::vector<Landmark> find_landmarks() const {
    const size_t count = column_.size();
    const auto heavy = i64(light_.rows_each);
    const std::vector<size_t> gaps = wide_gaps(column_.values, std::max(kGapWindow, count / bins_));
    std::vector<Landmark> found;
    for (const size_t place : gaps) {
      const i64 beyond = std::min(column_.below[place], column_.rows() - column_.below[place]);
      const i64 rows =
          std::max({column_.rows_at(place - 1), column_.rows_at(place), std::min(beyond, heavy)});
      found.push_back({place, rows, true});
    }
    const bool may_have_spikes = most_rows_ > heavy || most_rows_ >= kSpikeRatio;
    for (size_t place = 1; may_have_spikes && place < count; ++place) {
      const i64 left = column_.rows_at(place - 1), right = column_.rows_at(place);
      const i64 more = std::max(left, right);
      if (more <= heavy && more < kSpikeRatio * std::min(left, right)) continue;
      if (!std::binary_search(gaps.begin(), gaps.end(), place))
        found.push_back({place, more, false});
    }
    // Where values repeat, as codes and counts do, the first or last often means something else.
    if (bins_ >= kBinsForEndValues && column_.rows() >= 2 * i64(count)) {
      for (const size_t place : {count - 1, size_t{1}}) found.push_back({place, 0, true});
    }
    if (bins_ >= kManyBins) {
      for (const size_t place : tail_places(column_.values)) found.push_back({place, 0, true});
    }
    std::stable_sort(found.begin(), found.end(), [](auto a, auto b) { return a.rows > b.rows; });
    return found;
  }

  /// A cut between two full sections is free. One that leaves a sliver takes a bin from the rest of
  /// the column, so only a few of those are made.
  void cut_at_landmarks() {
    const std::vector<Landmark> landmarks = find_landmarks();
    double minor_spare = kMinorSpareShare * double(light_.count);
    double main_spare = std::max(kSpareShare * double(light_.count), light_.count >= 4 ? 1.0 : 0.0);
    const bool are_many = landmarks.size() > std::max(bins_ / 2, kFewLandmarks);
    for (const Landmark& landmark : landmarks) {
      if (places_.size() > bins_) return;
      const auto next = std::lower_bound(places_.begin(), places_.end(), landmark.place);
      const Range left{next[-1], landmark.place}, right{landmark.place, *next};
      if (std::min(column_.rows_in(left), column_.rows_in(right)) < min_bin_rows_) continue;
      const double cost = waste(left) + waste(right) - waste({left.begin, right.end});
      const bool is_heavy = 2 * double(landmark.rows) > light_.rows_each;
      double& spare = !landmark.is_major && (is_heavy || are_many) ? minor_spare : main_spare;
      if (cost > spare + 1e-6) continue;  // loads are sums, with their rounding errors
      spare = std::max(spare - cost, 0.0);
      places_.insert(next, landmark.place);
    }
  }

  /// Every section has a bin. Each further one goes where it most lowers the sum of squared loads.
  std::vector<size_t> share_bins() const {
    std::vector<size_t> shares(places_.size() - 1, 1);
    std::priority_queue<std::pair<double, size_t>> claims;
    const auto claim = [&](size_t index) {
      const Range run = section(index);
      const size_t share = shares[index];
      if (share == most_bins(run)) return;
      // A section this light is mostly one value, and a second bin would hold only a sliver.
      const double worth = load(run) < 1.5 ? load(run) / 2 : load(run);
      claims.emplace(worth * worth / double(share * (share + 1)), index);
    };
    // Large sections get most of their bins at once.
    const double per_load =
        double(bins_ - std::min(bins_, shares.size())) / load({0, column_.size()});
    size_t given = 0;
    for (size_t index = 0; index < shares.size(); ++index) {
      const Range run = section(index);
      if (load(run) >= 8)
        shares[index] = std::clamp<size_t>(size_t(load(run) * per_load), 1, most_bins(run));
      given += shares[index];
      claim(index);
    }
    for (; given < bins_ && !claims.empty(); ++given) {
      const size_t index = claims.top().second;
      claims.pop();
      ++shares[index];
      claim(index);
    }
    return shares;
  }

  void divide_evenly(Range run, size_t bins, std::vector<size_t>& ends) const {
    for (; bins > 1; --bins) {
      const double goal = load_below(run.begin) + load(run) / double(bins);
      const auto is_short = [&](size_t end) {
        return load_below(end) + load_below(end + 1) < 2 * goal ||
               column_.rows_in({run.begin, end}) < min_bin_rows_;
      };
      // Most values of a long column hold one row, so this starts at or beside the answer.
      const size_t last = run.end - bins + 1;
      size_t end = std::min(run.begin + std::max<size_t>(run.size() / bins, 1), last);
      while (end > run.begin + 1 && !is_short(end - 1)) --end;
      while (end < last && is_short(end)) ++end;
      if (column_.rows_in({run.begin, end}) < min_bin_rows_) continue;
      if (column_.rows_in({end, run.end}) < min_bin_rows_) break;
      ends.push_back(run.begin = end);
    }
    ends.push_back(run.end);
  }

  const DistinctValues& column_;
  std::vector<size_t> places_;  // where sections meet, with both ends of the column
  size_t bins_;
  i64 min_bin_rows_;
  i64 most_rows_;  // a bound, for any one value
  LightBins light_;
  std::vector<double> running_loads_;  // empty if all values are fine
};

}  // namespace

std::vector<size_t> choose_bin_ends(const DistinctValues& column, size_t max_bins,
                                    i64 min_bin_rows) {
  if (column.size() <= max_bins) return end_at_every_value(column, min_bin_rows);
  const size_t bins = std::clamp<size_t>(size_t(column.rows() / min_bin_rows), 1, max_bins);
  return Sections(column, sign_places(column, max_bins), bins, min_bin_rows).bin_ends();
}

std::vector<size_t> choose_bin_ends(const DistinctValues& column, size_t max_bins, i64 min_bin_rows,
                                    std::span<const double> forced_cuts) {
  const std::span<const double> values = column.values;
  std::vector<size_t> stops;
  for (const double cut : forced_cuts) {
    const auto stop = size_t(std::upper_bound(values.begin(), values.end(), cut) - values.begin());
    if (stop > (stops.empty() ? 0 : stops.back()) && stop < values.size()) stops.push_back(stop);
  }
  if (stops.empty()) return choose_bin_ends(column, max_bins, min_bin_rows);
  stops.push_back(values.size());

  const auto spare = i64(max_bins - std::min(max_bins, stops.size()));
  std::vector<size_t> ends;
  DistinctValues stretch;
  for (const size_t stop : stops) {
    const size_t start = ends.empty() ? 0 : ends.back();
    stretch.clear();
    for (size_t i = start; i < stop; ++i) stretch.append(values[i], column.rows_at(i));
    const auto bins = size_t(1 + spare * stretch.rows() / column.rows());
    if (bins == 1) {
      ends.push_back(stop);
      continue;
    }
    for (const size_t end : choose_bin_ends(stretch, bins, min_bin_rows))
      ends.push_back(start + end);
  }
  return ends;
}

}  // namespace bocage
