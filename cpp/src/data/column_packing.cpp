#include "data/column_packing.h"

#include <cstring>

namespace bocage {
namespace {

constexpr size_t kByteCodes = 256;
constexpr size_t kOpenGroups = 4;  // how many recent groups a feature tries to join

/// A feature that is offered for packing: a dense column of bins, or a sparse one.
struct Offer {
  u32 feature = 0;
  const u8* dense = nullptr;
  const SparseColumn* sparse = nullptr;
  size_t entries = 0;

  /// Calls visit(row, bin) for a run of the entries.
  template <class Visitor>
  void for_each(Range run, const Visitor& visit) const {
    if (dense != nullptr) {
      for (size_t row = run.begin; row < run.end; ++row) visit(row, dense[row]);
    } else {
      for (size_t i = run.begin; i < run.end; ++i) visit(sparse->rows[i], sparse->bins[i]);
    }
  }
};

/// A packed column under construction.
struct Group {
  explicit Group(size_t rows) : codes(rows), code_rows{u32(rows)}, combinations(1) {}

  /// Adds the feature if the combinations then number at most `most_codes`.
  bool try_add(const Offer& offer, const FeatureBins& bins, size_t most_codes) {
    const size_t size = bins.size();
    std::vector<u32> pair_rows(code_rows.size() * size);
    u8* code_of = codes.data();
    size_t pairs = 0;
    for (size_t begin = 0; begin < offer.entries; begin += 1024) {
      offer.for_each({begin, std::min(offer.entries, begin + 1024)}, [&](size_t row, u32 bin) {
        pairs += pair_rows[code_of[row] * size + bin]++ == 0;
      });
      if (pairs > most_codes) return false;
    }

    // Rows without an entry are in the common bin.
    for (size_t code = 0; code < code_rows.size(); ++code) {
      u32 others = code_rows[code];
      for (size_t bin = 0; bin < size; ++bin) others -= pair_rows[code * size + bin];
      pair_rows[code * size + bins.common_bin] += others;
      pairs += others > 0;
    }
    if (pairs > most_codes) return false;

    const std::vector<u8> new_code = assign_codes(pair_rows, offer.feature, bins);
    offer.for_each({0, offer.entries}, [&, table = new_code.data()](size_t row, u32 bin) {
      code_of[row] = table[code_of[row] * size + bin];
    });
    offers.push_back(offer);
    entries += offer.entries;
    return true;
  }

  /// The first pair of each old code keeps it. The common bin goes first, since its rows may not be
  /// visited.
  std::vector<u8> assign_codes(const std::vector<u32>& pair_rows, u32 feature,
                               const FeatureBins& bins) {
    const u32 size = bins.size();
    std::vector<u8> new_code(pair_rows.size());
    for (size_t code = 0, old_codes = code_rows.size(); code < old_codes; ++code) {
      const std::vector<FeatureBin> before = combinations[code];
      bool is_taken = false;
      for (u32 step = 0; step < size; ++step) {
        const u32 bin = (bins.common_bin + step) % size;
        const size_t pair = code * size + bin;
        if (pair_rows[pair] == 0) continue;
        const size_t given = is_taken ? code_rows.size() : code;
        if (is_taken) {
          code_rows.emplace_back();
          combinations.push_back(before);
        }
        is_taken = true;
        code_rows[given] = pair_rows[pair];
        if (step > 0) combinations[given].push_back({feature, bin});
        new_code[pair] = u8(given);
      }
    }
    return new_code;
  }

  Buffer<u8> codes;
  std::vector<u32> code_rows;
  std::vector<std::vector<FeatureBin>> combinations;
  std::vector<Offer> offers;
  size_t entries = 0;
};

/// Packs one run of neighbouring features, where one-hot columns of one source tend to be.
/// Groups with fewer than `fewest_entries` are cheaper as sparse columns, and are dropped.
std::vector<Group> pack_run(std::span<const Offer> offers, const BinnedMatrix& matrix,
                            size_t fewest_entries) {
  // Unpacking a histogram costs its codes, which on few rows outweighs one saved addition a row.
  const size_t most_dense_codes = std::clamp<size_t>(matrix.rows / 64, 16, kByteCodes);
  std::vector<Group> open, kept;
  const auto close_oldest = [&] {
    if (open.front().entries >= fewest_entries) kept.push_back(std::move(open.front()));
    open.erase(open.begin());
  };
  for (const Offer& offer : offers) {
    const FeatureBins& bins = matrix.features[offer.feature];
    const auto joins = [&](Group& group) {
      return group.try_add(offer, bins, offer.dense != nullptr ? most_dense_codes : kByteCodes);
    };
    if (std::any_of(open.rbegin(), open.rend(), joins)) continue;
    if (open.size() == kOpenGroups) close_oldest();
    open.emplace_back(matrix.rows).try_add(offer, bins, kByteCodes);
    check_interrupt();
  }
  while (!open.empty()) close_oldest();
  for (Group& group : kept) {
    if (group.offers.size() > 1 || group.offers[0].dense == nullptr) continue;
    // A dense feature that found no partner goes back to plain bins.
    std::memcpy(group.codes.data(), group.offers[0].dense, matrix.rows);
    group.combinations.clear();
  }
  return kept;
}

std::vector<Offer> list_offers(const BinnedMatrix& matrix, bool all_sparse) {
  std::vector<Offer> offers;
  for (u32 feature = 0; feature < matrix.features.size(); ++feature) {
    const auto [kind, column] = matrix.homes[feature];
    const size_t bins = matrix.features[feature].size();
    if (kind == BinnedMatrix::Home::dense && bins <= kMostPackableBins) {
      offers.push_back({feature, matrix.dense[column].bytes, nullptr, matrix.rows});
    } else if (kind == BinnedMatrix::Home::sparse && bins <= kByteCodes) {
      // A listed entry costs about three additions; the feature's codes cost their share of one.
      const size_t entries = matrix.sparse[column].rows.size();
      const bool pays = 3 * entries * kByteCodes >= matrix.rows * (bins - 1);
      if (pays || all_sparse) offers.push_back({feature, nullptr, &matrix.sparse[column], entries});
    }
  }
  return offers;
}

/// Runs of offers that are packed apart, on threads.
std::vector<Range> cut_runs(std::span<const Offer> offers, size_t rows) {
  std::vector<Range> runs;
  size_t entries = 0;
  for (size_t i = 0; i < offers.size(); ++i) {
    if (runs.empty() || entries >= 12 * rows || runs.back().size() >= 1024) {
      runs.push_back({i, i});
      entries = 0;
    }
    ++runs.back().end;
    entries += offers[i].entries;
  }
  return runs;
}

}  // namespace

void pack_columns(BinnedMatrix& matrix) {
  // Having any sparse column costs a few additions a row, so a few are packed whatever they hold.
  size_t sparse_bins = 0;
  for (const SparseColumn& column : matrix.sparse) {
    sparse_bins += matrix.features[column.feature].size() - 1;
  }
  const bool all_sparse = sparse_bins <= 4 * kByteCodes;

  const std::vector<Offer> offers = list_offers(matrix, all_sparse);
  const std::vector<Range> runs = cut_runs(offers, matrix.rows);
  std::vector<std::vector<Group>> groups(runs.size());
  parallel_for(runs.size(), [&](size_t run, size_t) {
    groups[run] = pack_run(std::span(offers).subspan(runs[run].begin, runs[run].size()), matrix,
                           all_sparse ? 0 : matrix.rows / 4);
  });

  std::vector<u8> moved(matrix.features.size());
  std::vector<DenseColumn> columns;
  for (std::vector<Group>& run : groups) {
    for (Group& group : run) {
      DenseColumn& column = columns.emplace_back();
      column.bytes = matrix.memory.emplace_back(std::move(group.codes)).data();
      column.combinations = std::move(group.combinations);
      for (const Offer& offer : group.offers) {
        column.features.push_back(offer.feature);
        moved[offer.feature] = 1;
      }
    }
  }
  std::erase_if(matrix.dense, [&](const DenseColumn& column) { return moved[column.features[0]]; });
  std::erase_if(matrix.sparse, [&](const SparseColumn& column) { return moved[column.feature]; });
  std::move(columns.begin(), columns.end(), std::back_inserter(matrix.dense));
  matrix.index_columns();
}

}  // namespace bocage
