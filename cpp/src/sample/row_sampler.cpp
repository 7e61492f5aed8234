#include "sample/row_sampler.h"

#include "base/parallel.h"
#include "base/random.h"
#include "sample/draws.h"
#include "stats/quantize.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 8192;
constexpr u64 kSamplingStream = 1;
/// Bounds the weight of a row that is drawn against the odds.
constexpr double kLeastChance = 0x1p-12;
/// How much a typical hessian counts beside a typical gradient, in minimal-variance sampling.
constexpr double kHessianShare = 0.2;

using GradeCounts = std::vector<i64>;

double total_magnitude(std::span<const ScaledFloats> outputs, size_t rows, Collective& ranks) {
  double total = 0;
  for (const ScaledFloats& output : outputs) total += magnitude_bound(output.view(), rows, ranks);
  return total;
}

/// GOSS keeps the top rows, and draws evenly from the others.
std::vector<float> goss_chances(const GradeCounts& counts, double rows,
                                const SampleConfig& config) {
  const double low = config.top_rate < 1 ? std::min(1.0, config.rate / (1 - config.top_rate)) : 1;
  std::vector<float> chances(kGrades);
  double top_left = config.top_rate * rows;
  for (size_t grade = kGrades; grade-- > 0;) {
    const double top_share =
        std::clamp(top_left / double(std::max<i64>(counts[grade], 1)), 0.0, 1.0);
    chances[grade] = float(std::max(top_share + (1 - top_share) * low, kLeastChance));
    top_left -= double(counts[grade]);
  }
  return chances;
}

/// A chance in proportion to importance, capped at 1, gives sums of the least variance.
std::vector<float> minimal_variance_chances(const GradeCounts& counts, double rows, double rate) {
  std::vector<double> importance_up_to(kGrades);
  double sum = 0;
  for (size_t grade = 0; grade < kGrades; ++grade) {
    if (counts[grade] > 0) sum += double(counts[grade]) * top_of_grade(grade);
    importance_up_to[grade] = sum;
  }
  std::vector<float> chances(kGrades, 1);
  double wanted = rate * rows;
  size_t grade = kGrades;
  for (; grade > 0; --grade) {
    if (counts[grade - 1] == 0) continue;
    if (wanted * top_of_grade(grade - 1) < importance_up_to[grade - 1]) break;
    wanted -= double(counts[grade - 1]);
  }
  for (size_t low = 0; low < grade; ++low) {
    const double chance = wanted * top_of_grade(low) / importance_up_to[grade - 1];
    chances[low] = float(std::clamp(chance, kLeastChance, 1.0));
  }
  return chances;
}

}  // namespace

RowSample RowSampler::draw(size_t round, size_t copy, const Gradients& gradients) {
  const bool keeps_all =
      config_.method != Sampling::goss && config_.rate >= 1 && !config_.positive_rate;
  if (keeps_all || round < config_.first_round) return {};
  if (sampled_.data() == nullptr) sampled_ = Buffer<u8>(gradients.rows);
  if (config_.method != Sampling::uniform) {
    return draw_by_importance(derive_key(seed_, kSamplingStream, round, copy), gradients);
  }
  return draw_uniformly(derive_key(seed_, kSamplingStream, round / config_.period, copy),
                        gradients.rows);
}

RowSample RowSampler::draw_uniformly(u64 key, size_t rows) {
  u8* sampled = sampled_.data();
  parallel_blocks(rows, 4 * kBlockRows, [&](Range block, size_t) {
    place_.for_each_piece(block, [&](Range piece, u32 shift) {
      const Draw draw{key, shift, piece};
      if (!config_.positive_rate) return draw_uniform(draw, config_.rate, sampled);
      draw_by_sign(draw, traits_.targets, *config_.positive_rate, config_.rate, sampled);
    });
  });
  const std::span<const i64> starts = traits_.query_starts;
  for (size_t query = 1; config_.by_query && query < starts.size(); ++query) {
    const i64 first = starts[query - 1];
    if (first < starts[query])
      std::fill(sampled + first + 1, sampled + starts[query], sampled[first]);
  }
  return {sampled_.span()};
}

RowSample RowSampler::draw_by_importance(u64 key, const Gradients& gradients) {
  if (weights_.data() == nullptr) weights_ = Buffer<float>(gradients.rows);
  const bool is_goss = config_.method == Sampling::goss;
  // Measured against their own totals, gradients and hessians compare in any units.
  const auto rows = double(place_.total_rows);
  const double gradient_mean = total_magnitude(gradients.gradients, gradients.rows, ranks_) / rows;
  const double hessian_mean = total_magnitude(gradients.hessians, gradients.rows, ranks_) / rows;
  std::vector<ImportanceTerm> terms;
  for (size_t output = 0; output < gradients.gradients.size(); ++output) {
    const ScaledFloats &g = gradients.gradients[output], &h = gradients.hessians[output];
    terms.push_back({g.values.data(), h.values.data(),
                     g.largest > 0 ? float(g.unit / gradient_mean) : 0,
                     h.largest > 0 ? float(kHessianShare * h.unit / hessian_mean) : 0});
  }

  std::vector<GradeCounts> by_thread(thread_count());
  parallel_blocks(gradients.rows, kBlockRows, [&](Range block, size_t thread) {
    (is_goss ? product_importance : length_importance)(terms, block, weights_.data());
    by_thread[thread].resize(kGrades);
    i64* counts = by_thread[thread].data();
    for (size_t row = block.begin; row < block.end; ++row) ++counts[grade_of(weights_[row])];
  });
  GradeCounts counts(kGrades);
  for (const GradeCounts& part : by_thread) {
    for (size_t grade = 0; grade < part.size(); ++grade) counts[grade] += part[grade];
  }
  ranks_.allreduce(counts, Reduction::sum);

  const std::vector<float> chances = is_goss ? goss_chances(counts, rows, config_)
                                             : minimal_variance_chances(counts, rows, config_.rate);
  parallel_blocks(gradients.rows, kBlockRows, [&](Range block, size_t) {
    place_.for_each_piece(block, [&](Range piece, u32 shift) {
      draw_by_grade({key, shift, piece}, chances.data(), weights_.data(), sampled_.data());
    });
  });
  return {sampled_.span(), weights_.data()};
}

}  // namespace bocage
