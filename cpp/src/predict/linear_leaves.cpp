#include "predict/linear_leaves.h"

#include <optional>

#include "base/read_columns.h"
#include "predict/inputs.h"

namespace bocage {
namespace {

constexpr size_t kMostRows = 512;
constexpr size_t kFewestRowsToCopy = 16;
constexpr size_t kMostCells = size_t{1} << 18;

class LinearLeafScorer final : public Scorer {
 public:
  LinearLeafScorer(std::unique_ptr<Scorer> scorer, const Ensemble& ensemble, const Table& table)
      : scorer_(std::move(scorer)), ensemble_(ensemble), table_(table) {}

  void add_trees(Range rows, Range range, Planes<double> scores) override {
    const auto trees = std::span(ensemble_.trees).subspan(range.begin, range.size());
    if (!adder_) adder_.emplace(table_, trees, absent_value(ensemble_));
    nodes_.resize(rows.size() * trees.size());
    const Planes<i32> nodes{nodes_.data(), trees.size()};
    scorer_->find_leaves(rows, range, nodes);
    for (size_t first = 0; first < rows.size(); first += adder_->most_rows()) {
      const size_t count = std::min(adder_->most_rows(), rows.size() - first);
      adder_->read({rows.begin + first, rows.begin + first + count});
      for (size_t t = 0; t < trees.size(); ++t) {
        const Tree& tree = trees[t];
        if (!tree.is_linear()) {
          for (size_t i = first; i < first + count; ++i) add_leaf(tree, nodes[i][t], scores, i);
          continue;
        }
        u32 leaves[kMostRows];
        for (size_t i = 0; i < count; ++i) leaves[i] = tree.child[nodes[first + i][t]];
        adder_->add(tree, tree.weight, leaves, scores[tree.first_output] + first);
      }
    }
  }

  void find_leaves(Range rows, Range trees, Planes<i32> leaves) override {
    scorer_->find_leaves(rows, trees, leaves);
  }

 private:
  std::unique_ptr<Scorer> scorer_;
  const Ensemble& ensemble_;
  const Table& table_;
  std::optional<LinearLeafAdder> adder_;  // a scorer serves one call, and so one range of trees
  std::vector<i32> nodes_;
};

}  // namespace

LinearLeafAdder::LinearLeafAdder(const Table& table, std::span<const Tree> trees, double absent)
    : table_(table), absent_(absent), most_rows_(kMostRows) {
  if (table.rows < kFewestRowsToCopy) return;
  slot_of_feature_.resize(table.features);
  for (const Tree& tree : trees) {
    for (const i32 feature : tree.term_features) slot_of_feature_[feature] = 1;
  }
  for (size_t feature = 0; feature < table.features; ++feature) {
    if (slot_of_feature_[feature] == 0) continue;
    features_.push_back(u32(feature));
    slot_of_feature_[feature] = u32(features_.size());
  }
  const size_t slots = features_.size() + 1;
  most_rows_ = std::min(table.rows, std::clamp(kMostCells / slots, kFewestRowsToCopy, kMostRows));
  stride_ = round_up(most_rows_, 16) + 8;
  cells_ = Buffer<double>(slots * stride_);
}

void LinearLeafAdder::read(Range rows) {
  rows_ = rows;
  if (features_.empty()) return;
  if (!table_.is_sparse()) {
    return read_double_columns(table_, rows, features_, {&cells_[stride_], stride_});
  }
  std::fill_n(&cells_[stride_], features_.size() * stride_, absent_);
  const SparseRows& sparse = table_.sparse;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Range entries = sparse.entries(rows.begin + i);
    for (size_t k = entries.begin; k < entries.end; ++k) {
      const i32 feature = sparse.features[k];
      if (slot_of_feature_[feature] != 0) column(feature)[i] = sparse.values[k];
    }
  }
}

void LinearLeafAdder::add(const Tree& tree, double factor, const u32* leaf_of_row, double* scores) {
  const bool is_copied = !slot_of_feature_.empty();
  if (is_copied && tree.values.size() <= rows_.size()) {
    return add_padded(tree, factor, leaf_of_row, scores);
  }
  for (size_t i = 0; i < rows_.size(); ++i) {
    scores[i] += factor * tree.linear_value(leaf_of_row[i], [&](i32 feature) {
      return is_copied ? column(feature)[i] : value_at(table_, rows_.begin + i, feature, absent_);
    });
  }
}

/// Every leaf gets as many terms as the longest, so that no branch depends on the row.
void LinearLeafAdder::add_padded(const Tree& tree, double factor, const u32* leaf_of_row,
                                 double* scores) {
  const size_t leaves = tree.values.size();
  size_t width = 0;
  for (size_t leaf = 0; leaf < leaves; ++leaf) width = std::max(width, tree.terms(leaf).size());
  padded_.assign(leaves * width, {cells_.data(), 0});
  for (size_t leaf = 0; leaf < leaves; ++leaf) {
    const Range terms = tree.terms(leaf);
    for (size_t k = 0; k < terms.size(); ++k) {
      const size_t term = terms.begin + k;
      padded_[leaf * width + k] = {column(tree.term_features[term]), tree.slopes[term]};
    }
  }
  for (size_t i = 0; i < rows_.size(); ++i) {
    const size_t leaf = leaf_of_row[i];
    double sum = tree.intercepts[leaf];
    for (const Term& term : std::span(padded_).subspan(leaf * width, width)) {
      sum += term.slope * term.column[i];
    }
    scores[i] += factor * (std::isfinite(sum) ? sum : tree.values[leaf]);
  }
}

std::unique_ptr<Scorer> with_linear_leaves(std::unique_ptr<Scorer> scorer, const Ensemble& ensemble,
                                           const Table& table) {
  return std::make_unique<LinearLeafScorer>(std::move(scorer), ensemble, table);
}

}  // namespace bocage
