#include "data/find_bins.h"

#include <array>
#include <numeric>

#include "base/buffer.h"
#include "base/random.h"
#include "base/read_columns.h"
#include "comm/message.h"
#include "data/choose_cuts.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 512;
constexpr size_t kBlockStride = kBlockRows + 16;
constexpr size_t kWidestGroup = 16;
constexpr size_t kSamplesPerMessage = 500'000;
constexpr size_t kLeastSampleBytes = size_t{16} << 20;

using Summaries = std::span<ColumnSummary>;

/// A row is sampled by a hash of its global position, whichever batch or rank holds it.
std::vector<u32> sample_rows(const RowPlace& place, Range batch, double share, u64 key) {
  const auto limit = u64(std::min(share, 1.0) * 0x1p32);
  std::vector<u32> sampled;
  place.for_each_piece(batch, [&](Range piece, u32 shift) {
    for (size_t row = piece.begin; row < piece.end; ++row) {
      if (row_hash(key, shift + u32(row)) < limit) sampled.push_back(u32(row - batch.begin));
    }
  });
  return sampled;
}

/// The distinct values to count: enough to know whether each could have a bin.
size_t most_distinct(const BinningConfig& config) {
  size_t most = std::max<size_t>(config.max_bins, 256);
  for (const size_t bins : config.max_bins_by_feature) most = std::max(most, bins);
  return most;
}

/// Floats are read as they are and then widened, since only that transposes them in registers.
void read_block(const Table& batch, Range rows, std::span<const u32> features,
                Planes<double> block) {
  const auto is_float = [&](u32 feature) { return batch.columns[feature].type == NumberType::f32; };
  if (!std::all_of(features.begin(), features.end(), is_float)) {
    return read_double_columns(batch, rows, features, block);
  }
  alignas(64) float buffer[kWidestGroup * kBlockStride];
  const Planes<float> floats{buffer, kBlockStride};
  read_float_columns(batch, rows, features, floats);
  for (size_t i = 0; i < features.size(); ++i) std::copy_n(floats[i], rows.size(), block[i]);
}

class BinFinder {
 public:
  BinFinder(const Batches& batches, const BinningConfig& config, Collective& ranks)
      : batches_(batches),
        config_(config),
        ranks_(ranks),
        place_(place_rows(ranks, batches.rows)),
        most_distinct_(most_distinct(config)),
        summaries_(batches.categories.size()),
        bins_(summaries_.size()),
        workers_(thread_count()) {}

  std::vector<FeatureBins> find() {
    bool chosen = false;
    batches_.for_each([&](const Table& batch, size_t first_row) {
      const double share = double(config_.sample_rows) / double(place_.total_rows);
      sampled_ = sample_rows(place_, {first_row, first_row + batch.rows}, share,
                             derive_key(config_.seed, 0));
      sampled_rows_ += i64(sampled_.size());
      // With all the rows in hand, no sample need outlive its feature's turn.
      const bool whole = ranks_.size() == 1 && batch.rows == place_.total_rows;
      batch.is_sparse() ? summarise_sparse(batch, whole) : summarise_dense(batch, whole);
      chosen |= whole;
    });
    if (chosen) return std::move(bins_);
    const Range own = share_of(bins_.size(), ranks_.rank(), ranks_.size());
    if (ranks_.size() > 1) merge_ranks(own);
    parallel_blocks(own.size(), 4, [&](Range group, size_t thread) {
      choose({own.begin + group.begin, own.begin + group.end}, thread);
    });
    if (ranks_.size() > 1) gather_bins(own);
    return std::move(bins_);
  }

 private:
  struct Worker {
    std::vector<SummaryWriter> writers;
    std::unique_ptr<CutChooser> chooser;
    std::vector<u32> positions;
    std::array<ScratchVector<double>, kWidestGroup> samples;  // their memory serves each group
  };

  Worker& worker(size_t thread, size_t writers) {
    Worker& own = workers_[thread];
    while (own.writers.size() < writers) own.writers.emplace_back(most_distinct_);
    return own;
  }

  /// Codes outside a categorical feature's range are missing values.
  void settle_missing(std::span<double> values, size_t feature) const {
    if (const u32 levels = batches_.categories[feature]; levels > 0) {
      for (double& value : values) value = value >= 0 && value < levels ? value : kMissing;
    } else if (config_.missing_is_zero) {
      for (double& value : values) value = value == value ? value : 0;
    }
  }

  /// Frees the features' summaries, but for the samples that `kept` has a place for.
  void choose(Range features, size_t thread, std::span<ScratchVector<double>> kept = {}) {
    auto& chooser = workers_[thread].chooser;
    if (!chooser) chooser = std::make_unique<CutChooser>(config_, place_.total_rows, sampled_rows_);
    for (size_t feature = features.begin; feature < features.end; ++feature) {
      bins_[feature] = chooser->choose(summaries_[feature], feature, batches_.categories[feature]);
      if (!kept.empty()) kept[feature - features.begin] = std::move(summaries_[feature].sample);
      summaries_[feature] = {};
    }
  }

  /// Neighbouring features are read together, since a row-major table has them in one cache line.
  ///
  /// A worker holds the samples of a whole group, and four copies of one while it chooses cuts. So
  /// large samples get smaller groups, and all workers together about as much memory as the bins.
  void summarise_dense(const Table& batch, bool whole) {
    const size_t widest =
        sampled_.size() * thread_count() > 131'072 ? kWidestGroup / 4 : kWidestGroup;
    const size_t worker_bytes = (widest + 4) * sampled_.size() * sizeof(double) + 1;
    const size_t budget = std::max(2 * batches_.rows * batch.features, kLeastSampleBytes);
    const size_t workers = std::min(thread_count(), std::max<size_t>(budget / worker_bytes, 2));
    const size_t groups =
        std::min(batch.features, round_up(divide_up(batch.features, widest), workers));
    const size_t tasks = workers < thread_count() ? workers : groups;
    parallel_for(tasks, [&](size_t task, size_t thread) {
      const Range own = share_of(groups, task, tasks);
      for (size_t index = own.begin; index < own.end; ++index) {
        summarise_group(batch, share_of(batch.features, index, groups), whole, thread);
      }
    });
  }

  void summarise_group(const Table& batch, Range group, bool whole, size_t thread) {
    Worker& own = worker(thread, group.size());
    std::vector<u32> features(group.size());
    std::iota(features.begin(), features.end(), u32(group.begin));
    alignas(64) double buffer[kWidestGroup * kBlockStride];
    const Planes<double> block{buffer, kBlockStride};
    if (whole) {
      for (const u32 feature : features) {
        auto& sample = summaries_[feature].sample = std::move(own.samples[feature - group.begin]);
        sample.clear();
        sample.reserve(sampled_.size());
      }
    }
    auto next = sampled_.begin();
    for (size_t begin = 0; begin < batch.rows; begin += kBlockRows) {
      const Range rows{begin, std::min(batch.rows, begin + kBlockRows)};
      own.positions.clear();
      for (; next != sampled_.end() && *next < rows.end; ++next) {
        own.positions.push_back(u32(*next - begin));
      }
      read_block(batch, rows, features, block);
      for (const u32 feature : features) {
        const std::span<double> values(block[feature - group.begin], rows.size());
        settle_missing(values, feature);
        own.writers[feature - group.begin].add(summaries_[feature], values, own.positions);
      }
      check_interrupt();
    }
    for (size_t i = 0; i < group.size(); ++i) own.writers[i].finish(summaries_[group.begin + i]);
    if (whole) choose(group, thread, own.samples);
  }

  /// Each task takes features with an equal share of the entries. A large table gets more tasks
  /// than threads, so that only a part of it is ever copied at once.
  void summarise_sparse(const Table& batch, bool whole) {
    const SparseRows& sparse = batch.sparse;
    std::vector<u8> is_sampled(batch.rows);
    for (const u32 row : sampled_) is_sampled[row] = 1;
    std::vector<size_t> starts(batch.features + 1);
    for (size_t entry = sparse.starts.front(); entry < size_t(sparse.starts.back()); ++entry) {
      ++starts[sparse.features[entry] + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    const size_t parts = thread_count() * std::clamp<size_t>(starts.back() >> 20, 1, 4);
    const auto feature_at = [&](size_t entry) {
      return size_t(std::lower_bound(starts.begin(), starts.end() - 1, entry) - starts.begin());
    };
    parallel_for(parts, [&](size_t part, size_t thread) {
      const Range entries = share_of(starts.back(), part, parts);
      const Range own{feature_at(entries.begin),
                      part + 1 < parts ? feature_at(entries.end) : batch.features};
      if (own.size() > 0) summarise_entries(batch, own, starts, is_sampled, whole, thread);
    });
  }

  /// Regroups the entries of `features` by feature, each one's sampled entries first.
  void summarise_entries(const Table& batch, Range features, std::span<const size_t> starts,
                         std::span<const u8> is_sampled, bool whole, size_t thread) {
    const size_t first = starts[features.begin];
    Buffer<double> values(starts[features.end] - first);
    std::vector<Range> unfilled;
    for (size_t feature = features.begin; feature < features.end; ++feature) {
      unfilled.push_back({starts[feature] - first, starts[feature + 1] - first});
    }
    for (size_t row = 0; row < batch.rows; ++row) {
      const Range entries = batch.sparse.entries(row, features);
      for (size_t entry = entries.begin; entry < entries.end; ++entry) {
        Range& gap = unfilled[batch.sparse.features[entry] - features.begin];
        values[is_sampled[row] ? gap.begin++ : --gap.end] = batch.sparse.values[entry];
      }
    }

    Worker& own = worker(thread, 1);
    for (size_t feature = features.begin; feature < features.end; ++feature) {
      const size_t start = starts[feature] - first;
      const auto column = values.span().subspan(start, starts[feature + 1] - starts[feature]);
      own.positions.resize(unfilled[feature - features.begin].begin - start);
      std::iota(own.positions.begin(), own.positions.end(), 0);
      double absent = batch.sparse.absent();
      settle_missing({&absent, 1}, feature);
      settle_missing(column, feature);
      if (absent != absent) {
        summaries_[feature].census.missing += i64(batch.rows - column.size());
        summaries_[feature].sampled_missing += i64(sampled_.size() - own.positions.size());
      }
      own.writers[0].add(summaries_[feature], column, own.positions);
      own.writers[0].finish(summaries_[feature]);
      if (whole) choose({feature, feature + 1}, thread);
      check_interrupt();
    }
  }

  void gather_bins(Range own) {
    const auto transfer = [](auto& message, FeatureBins& bins) {
      auto& [cuts, categories, has_missing, is_lossless, fits_float32, missing_is_zero, common_bin,
             common_share, most_split_off, starts_with_sentinel, ends_with_sentinel] = bins;
      message(cuts, categories, has_missing, is_lossless, fits_float32, missing_is_zero, common_bin,
              common_share, most_split_off, starts_with_sentinel, ends_with_sentinel);
    };
    MessageWriter writer;
    for (size_t feature = own.begin; feature < own.end; ++feature) transfer(writer, bins_[feature]);
    const std::vector<Bytes> messages = ranks_.allgather(writer.bytes());
    for (size_t rank = 0; rank < messages.size(); ++rank) {
      MessageReader reader(messages[rank]);
      const Range theirs = share_of(bins_.size(), rank, messages.size());
      for (size_t feature = theirs.begin; feature < theirs.end; ++feature)
        transfer(reader, bins_[feature]);
    }
  }

  /// Completes the summaries of the features that this rank chooses bins for.
  void merge_ranks(Range own) {
    sampled_rows_ = global_sum(ranks_, sampled_rows_);
    const auto transfer = [](auto& message, ColumnSummary& summary) {
      message(summary.census, summary.many_valued, summary.counts, summary.sampled_missing,
              summary.sample);
    };
    i64 own_samples = 0;
    for (const ColumnSummary& summary : summaries_) own_samples += std::ssize(summary.sample);
    // A few features at a time, so that the messages stay in cache and reuse their memory.
    const auto samples = size_t(global_sum(ranks_, own_samples));
    const size_t per_message = divide_up(summaries_.size(), samples / kSamplesPerMessage + 1);
    for (size_t first = 0; first < summaries_.size(); first += per_message) {
      const Summaries part =
          Summaries(summaries_).subspan(first, std::min(per_message, summaries_.size() - first));
      MessageWriter writer;
      for (ColumnSummary& summary : part) {
        transfer(writer, summary);
        summary = {};
      }
      for (const Bytes& message : ranks_.allgather(writer.bytes())) {
        MessageReader reader(message);
        ColumnSummary received;
        for (size_t feature = first; feature < first + part.size(); ++feature) {
          transfer(reader, received);
          if (feature - own.begin < own.size()) summaries_[feature].merge(received, most_distinct_);
        }
      }
    }
  }

  const Batches& batches_;
  const BinningConfig& config_;
  Collective& ranks_;
  RowPlace place_;
  size_t most_distinct_;
  std::vector<ColumnSummary> summaries_;
  std::vector<FeatureBins> bins_;
  std::vector<Worker> workers_;
  std::vector<u32> sampled_;  // rows of the current batch
  i64 sampled_rows_ = 0;
};

}  // namespace

std::vector<FeatureBins> find_bins(const Batches& batches, const BinningConfig& config,
                                   Collective& ranks) {
  return BinFinder(batches, config, ranks).find();
}

}  // namespace bocage
