#include "predict/predictor.h"

#include "objective/link.h"
#include "predict/linear.h"
#include "predict/per_row_scorer.h"

namespace bocage {
namespace {

/// Sets raw scores [output][row] to the base scores plus any offsets.
void start_scores(const Ensemble& ensemble, Planes<const double> offsets, Range rows,
                  Planes<double> scores) {
  for (size_t output = 0; output < ensemble.outputs(); ++output) {
    const double base = ensemble.base_scores[output];
    for (size_t i = 0; i < rows.size(); ++i) {
      scores[output][i] = offsets.data ? base + offsets[output][rows.begin + i] : base;
    }
  }
}

/// Adds the sum or the mean of the trees, which `add_trees` adds to the planes that it is given.
/// For a mean, `scores` has room for twice the outputs.
template <class AddTrees>
void finish_scores(const Ensemble& ensemble, size_t rounds, size_t rows, Planes<double> scores,
                   const AddTrees& add_trees) {
  if (rounds == 0) return;
  if (!ensemble.average) return add_trees(scores);
  const Planes<double> sums{scores[ensemble.outputs()], scores.stride};
  std::fill_n(sums.data, ensemble.outputs() * sums.stride, 0.0);
  add_trees(sums);
  for (size_t output = 0; output < ensemble.outputs(); ++output) {
    for (size_t i = 0; i < rows; ++i) scores[output][i] += sums[output][i] / double(rounds);
  }
}

size_t score_planes(const Ensemble& ensemble) {
  return ensemble.outputs() * (ensemble.average ? 2 : 1);
}

}  // namespace

Predictor::Predictor(const Ensemble& ensemble, std::optional<Method> preferred)
    : ensemble_(ensemble), planner_(ensemble, preferred) {}

size_t Predictor::width(Answer answer) const {
  return answer == Answer::probabilities && ensemble_.outputs() == 1 ? 2 : ensemble_.outputs();
}

Method Predictor::method_for(const Table& table) const {
  return planner_.plan(table, {0, ensemble_.trees.size()}, thread_count()).method;
}

void Predictor::for_blocks(const Table& table, Range trees, BlockTask task) const {
  const Plan plan = planner_.plan(table, trees, thread_count());
  std::vector<std::unique_ptr<Scorer>> scorers(thread_count());
  parallel_blocks(table.rows, plan.block_rows, [&](Range rows, size_t thread) {
    if (!scorers[thread]) scorers[thread] = planner_.make_scorer(plan, table);
    task(*scorers[thread], rows, thread);
  });
}

void Predictor::for_scores(const Table& table, Range rounds, Planes<const double> offsets,
                           FunctionRef<void(Range, Planes<double>)> take) const {
  const Range trees = trees_of(ensemble_, rounds);
  std::vector<Buffer<double>> buffers(thread_count());
  for_blocks(table, trees, [&](Scorer& scorer, Range rows, size_t thread) {
    const size_t stride = round_up(rows.size(), 16) + 8;  // aligned, and no power of two
    const size_t size = stride * score_planes(ensemble_);
    if (buffers[thread].size() < size) buffers[thread] = Buffer<double>(size);
    const Planes<double> scores{buffers[thread].data(), stride};
    start_scores(ensemble_, offsets, rows, scores);
    add_linear_terms(ensemble_, table, rows, scores);
    finish_scores(ensemble_, rounds.size(), rows.size(), scores,
                  [&](Planes<double> sums) { scorer.add_trees(rows, trees, sums); });
    take(rows, scores);
  });
}

void Predictor::predict(const Table& table, const Request& request, double* answers) const {
  for_scores(table, request.rounds, request.offsets, [&](Range rows, Planes<double> scores) {
    write_answers(request.answer, scores, rows.size(),
                  answers + rows.begin * width(request.answer));
  });
}

void Predictor::predict_row(const double* row, Answer answer, double* answers) const {
  std::vector<double> raw(score_planes(ensemble_));
  const Planes<double> scores{raw.data(), 1};
  start_scores(ensemble_, {}, {0, 1}, scores);
  add_linear_terms(ensemble_, row, raw.data());
  finish_scores(ensemble_, ensemble_.rounds(), 1, scores, [&](Planes<double> sums) {
    add_trees_to_row(ensemble_.trees, planner_.packed(), row, sums);
  });
  write_answers(answer, scores, 1, answers);
}

void Predictor::add_raw_scores(const Table& table, Planes<double> totals) const {
  for_scores(table, {0, ensemble_.rounds()}, totals, [&](Range rows, Planes<double> scores) {
    for (size_t output = 0; output < ensemble_.outputs(); ++output) {
      std::copy_n(scores[output], rows.size(), totals[output] + rows.begin);
    }
  });
}

void Predictor::add_trees(const Table& table, Range rounds, Planes<double> scores) const {
  const Range trees = trees_of(ensemble_, rounds);
  for_blocks(table, trees, [&](Scorer& scorer, Range rows, size_t) {
    scorer.add_trees(rows, trees, {scores.data + rows.begin, scores.stride});
  });
}

void Predictor::find_leaves(const Table& table, Range rounds, i32* leaves) const {
  const Range trees = trees_of(ensemble_, rounds);
  for_blocks(table, trees, [&](Scorer& scorer, Range rows, size_t) {
    scorer.find_leaves(rows, trees, {leaves + rows.begin * trees.size(), trees.size()});
  });
}

void Predictor::write_answers(Answer answer, Planes<double> scores, size_t rows,
                              double* answers) const {
  const size_t outputs = ensemble_.outputs();
  if (answer != Answer::raw) {
    apply_link(ensemble_.link, ensemble_.link_scale, outputs, rows, scores, scores);
  }
  if (width(answer) != outputs) {
    for (size_t i = 0; i < rows; ++i) {
      answers[2 * i] = 1 - scores[0][i];
      answers[2 * i + 1] = scores[0][i];
    }
    return;
  }
  for (size_t i = 0; i < rows; ++i) {
    for (size_t output = 0; output < outputs; ++output) *answers++ = scores[output][i];
  }
}

}  // namespace bocage
