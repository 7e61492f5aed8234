#include "explain/interventional.h"

#include <map>

#include "base/errors.h"
#include "explain/linear_interventions.h"
#include "explain/tree_interventions.h"
#include "predict/linear.h"

namespace bocage {
namespace {

constexpr size_t kMostRows = 256;
constexpr size_t kBlockNumbers = size_t{1} << 21;  // a block has fewer rows if it would hold more
constexpr size_t kMostPathFeatures = 4096;         // the weights take its square

PairWeights pair_weights(size_t features) {
  const size_t stride = features + 1;
  PairWeights weights{stride, std::vector<PairWeights::Entry>(stride * stride)};
  for (size_t m = 0; m <= features; ++m) {
    double ratio = 1;  // k! m! / (k + m)!
    for (size_t k = 0; m + k <= features; ++k) {
      if (k > 0) ratio *= double(k) / double(k + m);
      weights.entries[m * stride + k] = {k > 0 ? ratio / double(k) : 0,
                                         m > 0 ? ratio / double(m) : 0};
    }
  }
  return weights;
}

size_t most_terms(const Tree& tree) {
  size_t most = 0;
  for (size_t leaf = 0; leaf < tree.values.size(); ++leaf) {
    most = std::max(most, tree.terms(leaf).size());
  }
  return most;
}

/// The work of one call, and where its results go.
class Explainer {
 public:
  Explainer(const Ensemble& ensemble, const Table& table, const Table& background,
            std::span<const u32> players, Range rounds, double* results)
      : ensemble_(ensemble),
        table_(table),
        background_(background),
        players_(players),
        inputs_(ensemble),
        rounds_(rounds),
        results_(results),
        terms_(ensemble.outputs()),
        words_(std::min(divide_up(background.rows, kWordBits), kMostBackgroundWords)) {
    std::map<u32, u32> first_inputs;
    for (const u32 feature : inputs_.features) {
      const auto first = first_inputs.emplace(players[feature], inputs_.first[feature]).first;
      input_players_.push_back(first->second);
    }
    std::vector<u32> uses(inputs_.size());
    const Range trees = trees_of(ensemble, rounds);
    for (size_t t = trees.begin; t < trees.end; ++t) {
      check_interrupt();
      const Tree& tree = ensemble.trees[t];
      Extent extent = extent_of(tree, inputs_, uses);
      if (tree.is_linear()) extent.features += most_terms(tree);
      most_ = {std::max(most_.depth, extent.depth), std::max(most_.features, extent.features)};
      if (tree.is_linear()) continue;
      const double scale = tree_scale(ensemble, tree, rounds) / double(background.rows);
      for (size_t column = 0; column < tree.width; ++column) {
        terms_[tree.first_output + column].push_back(
            {tree, column, scale, round_up(extent.features, kShapLanes)});
      }
    }
    if (most_.features > kMostPathFeatures) {
      reject("A tree has ", most_.features, " features on one path. SHAP values against a ",
             "background allow ", kMostPathFeatures, ". Fit with a max_depth.");
    }
  }

  void add_trees() const {
    const size_t row_numbers = 2 * inputs_.size() + path_planes() + most_.depth + most_.features;
    const size_t fitting = std::clamp<size_t>(
        std::min(kBlockNumbers / row_numbers, divide_up(table_.rows, thread_count())), 1,
        kMostRows);
    const size_t block_rows = round_up(fitting, kShapLanes), part_rows = words_ * kWordBits;
    const PairWeights weights = pair_weights(most_.features);
    std::vector<InterventionBlock> blocks(thread_count());
    Buffer<double> part_values(inputs_.size() * part_rows);
    const Planes<double> planes{part_values.data(), part_rows};
    for (size_t begin = 0; begin < background_.rows; begin += part_rows) {
      const Range part{begin, std::min(begin + part_rows, background_.rows)};
      read_inputs(inputs_, background_, part, planes);
      const Intervention shared{inputs_, input_players_, weights, part.size(), planes};
      parallel_blocks(table_.rows, block_rows, [&](Range rows, size_t thread) {
        if (blocks[thread].rows == 0) blocks[thread] = make_block(block_rows);
        add_block(shared, rows, blocks[thread]);
      });
    }
    if (!ensemble_.has_linear_leaves()) return;
    add_linear_leaf_shares(ensemble_, table_, background_, players_, rounds_, weights, results_);
  }

  /// A linear term's value is its distance from its mean over the background.
  void add_linear_terms() const {
    const size_t features = ensemble_.features;
    const auto for_each_term = [&](const Table& table, size_t row, const auto& visit) {
      for (size_t feature = 0; feature < features; ++feature) {
        const double value = table.at(row, feature);
        for (size_t output = 0; output < terms_.size(); ++output) {
          const size_t place = output * features + feature;
          visit(feature, output, linear_term(ensemble_.coefficients[place], value));
        }
      }
    };
    std::vector<double> sums(ensemble_.coefficients.size());
    for (size_t row = 0; row < background_.rows; ++row) {
      check_interrupt();
      for_each_term(background_, row, [&](size_t feature, size_t output, double term) {
        sums[output * features + feature] += term;
      });
    }
    parallel_for(table_.rows, [&](size_t row, size_t) {
      for_each_term(table_, row, [&](size_t feature, size_t output, double term) {
        result(row, feature, output) +=
            term - sums[output * features + feature] / double(background_.rows);
      });
    });
  }

 private:
  size_t path_planes() const {
    return (most_.depth + 1) * (InterventionBlock::kLevelPlanes + words_);
  }

  InterventionBlock make_block(size_t rows) const {
    const size_t slots = round_up(most_.features, kShapLanes);
    return {.rows = rows,
            .values = Buffer<double>(inputs_.size() * rows),
            .shares = Buffer<double>(inputs_.size() * rows),
            .gains = Buffer<double>(rows * slots),
            .losses = Buffer<double>((most_.depth + 1) * rows),
            .strayed = Buffer<double>(words_ * kWordBits * slots),
            .path = Buffer<i64>(path_planes() * rows),
            .live = Buffer<InterventionBlock::LiveWord>(words_ * rows),
            .last_levels = Buffer<u32>(inputs_.size()),
            .in_set = make_category_flags(inputs_)};
  }

  void add_block(const Intervention& shared, Range rows, InterventionBlock& block) const {
    block.rows = round_up(rows.size(), kShapLanes);
    read_inputs(inputs_, table_, rows, {block.values.data(), block.rows});
    for (size_t output = 0; output < terms_.size(); ++output) {
      std::fill_n(block.shares.data(), block.shares.size(), 0.0);
      for (const InterventionTerm& term : terms_[output]) {
        check_interrupt();
        add_intervention_shares(term, shared, block);
      }
      for (size_t i = 0; i < rows.size(); ++i) {
        for (size_t input = 0; input < inputs_.size(); ++input) {
          result(rows.begin + i, inputs_.features[input], output) +=
              block.shares[input * block.rows + i];
        }
      }
    }
  }

  double& result(size_t row, size_t feature, size_t output) const {
    return results_[(row * ensemble_.features + players_[feature]) * terms_.size() + output];
  }

  const Ensemble& ensemble_;
  const Table& table_;
  const Table& background_;
  std::span<const u32> players_;
  ModelInputs inputs_;
  Range rounds_;
  double* results_;
  std::vector<std::vector<InterventionTerm>> terms_;  // for each output
  size_t words_;                                      // in a part of the background
  std::vector<u32> input_players_;
  Extent most_;
};

}  // namespace

void interventional_values(const Ensemble& ensemble, const Table& table, const Table& background,
                           std::span<const u32> players, Range rounds, double* values) {
  const Explainer explainer(ensemble, table, background, players, rounds, values);
  explainer.add_trees();
  if (!ensemble.coefficients.empty()) explainer.add_linear_terms();
}

}  // namespace bocage
