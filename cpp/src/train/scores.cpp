#include "train/scores.h"

#include <optional>
#include <utility>

#include "base/errors.h"
#include "data/routing.h"
#include "predict/linear_leaves.h"
#include "predict/predictor.h"
#include "train/vector_kernels.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 8192;
/// As in the passes that read these scores, so that each thread keeps its own rows in its cache.
constexpr size_t kVectorBlockRows = 1024;

void add_linear_leaves(const Table* table, const Tree& tree, double factor,
                       std::span<const u32> leaf_of_row, double* scores) {
  if (table == nullptr) {
    reject("This Dataset holds only bins, and the model to continue has linear leaves. Pass the ",
           "table itself.");
  }
  std::vector<std::optional<LinearLeafAdder>> adders(thread_count());
  parallel_blocks(leaf_of_row.size(), kBlockRows, [&](Range rows, size_t thread) {
    std::optional<LinearLeafAdder>& adder = adders[thread];
    if (!adder) adder.emplace(*table, std::span(&tree, 1), table->sparse.absent());
    for (size_t first = rows.begin; first < rows.end; first += adder->most_rows()) {
      adder->read({first, std::min(rows.end, first + adder->most_rows())});
      adder->add(tree, factor, &leaf_of_row[first], scores + first);
    }
  });
}

}  // namespace

Scores::Scores(const Table* table, const BinnedMatrix* binned, const Targets& targets,
               const Ensemble& model)
    : table_(table),
      binned_(binned),
      rows_(targets.rows),
      stride_(round_up(rows_, 16) + 8),
      values_(model.outputs() * stride_) {
  const bool predicts = table != nullptr && (!model.trees.empty() || !model.coefficients.empty());
  parallel_blocks(rows_, kBlockRows, [&](Range rows, size_t) {
    for (size_t output = 0; output < model.outputs(); ++output) {
      const double base = predicts ? 0 : model.base_scores[output];
      const double* offsets = targets.offsets.data != nullptr ? targets.offsets[output] : nullptr;
      double* scores = planes()[output];
      for (size_t row = rows.begin; row < rows.end; ++row) {
        scores[row] = base + (offsets != nullptr ? offsets[row] : 0);
      }
    }
  });
  if (predicts) {
    add_raw_scores(model, *table, planes());
  } else {
    const double divisor = model.average ? double(model.rounds()) : 1;
    for (const Tree& tree : model.trees) add(tree, tree.weight / divisor);
  }
}

std::span<const u32> Scores::route(const Tree& tree) {
  if (leaf_of_row_.data() == nullptr) leaf_of_row_ = Buffer<u32>(rows_);
  if (binned_ != nullptr && route_rows(*binned_, tree, {}, leaf_of_row_.span())) {
    return leaf_of_row_.span();
  }
  if (table_ == nullptr) {
    reject("This Dataset holds only bins, and the model to continue splits inside them. Continue ",
           "a model that was fitted to the same Dataset, or pass the table itself.");
  }
  parallel_blocks(rows_, 1024, [&](Range rows, size_t) {
    for (size_t row = rows.begin; row < rows.end; ++row) {
      leaf_of_row_[row] = tree.child[tree.find_leaf([&](size_t f) { return table_->at(row, f); })];
    }
  });
  return leaf_of_row_.span();
}

void Scores::add_to(Planes<double> scores, const Tree& tree, double factor,
                    std::span<const u32> leaf_of_row) const {
  if (tree.is_linear()) {
    return add_linear_leaves(table_, tree, factor, leaf_of_row, scores[tree.first_output]);
  }
  std::vector<double> steps(tree.values.size() + kPlaneGroup);
  for (size_t i = 0; i < tree.values.size(); ++i) steps[i] = factor * tree.values[i];
  if (tree.width > 1) {
    return parallel_blocks(rows_, kVectorBlockRows, [&](Range rows, size_t) {
      add_leaf_vectors(steps.data(), tree.width, leaf_of_row.subspan(rows.begin, rows.size()),
                       {scores[tree.first_output] + rows.begin, scores.stride});
    });
  }
  parallel_blocks(rows_, kBlockRows, [&](Range rows, size_t) {
    double* __restrict out = scores[tree.first_output];
    for (size_t row = rows.begin; row < rows.end; ++row) out[row] += steps[leaf_of_row[row]];
  });
}

void Scores::set_aside(const Ensemble& model, std::span<const size_t> trees) {
  if (aside_.data() == nullptr) aside_ = Buffer<double>(values_.size());
  std::fill_n(aside_.data(), aside_.size(), 0.0);
  for (const size_t index : trees) {
    const Tree& tree = model.trees[index];
    add_to({aside_.data(), stride_}, tree, tree.weight, route(tree));
  }
  restore(-1);
}

void Scores::set_all_aside(const Ensemble& model, const Targets& targets) {
  if (aside_.data() == nullptr) aside_ = Buffer<double>(values_.size());
  std::fill_n(aside_.data(), aside_.size(), 0.0);
  parallel_blocks(rows_, kBlockRows, [&](Range rows, size_t) {
    for (size_t output = 0; output < model.outputs(); ++output) {
      double *scores = planes()[output], *aside = aside_.data() + output * stride_;
      for (size_t row = rows.begin; row < rows.end; ++row) {
        const double start = model.base_scores[output] + targets.offset(output, row);
        aside[row] = std::exchange(scores[row], start) - start;
      }
    }
  });
}

void Scores::restore(double factor) {
  parallel_blocks(values_.size(), kBlockRows, [&](Range run, size_t) {
    for (size_t i = run.begin; i < run.end; ++i) values_[i] += factor * aside_[i];
  });
}

}  // namespace bocage
