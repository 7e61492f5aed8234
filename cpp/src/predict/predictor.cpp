#include "predict/predictor.h"

#include "base/parallel.h"
#include "objective/link.h"
#include "predict/linear.h"
#include "predict/rows.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 256;

template <class Visit>
void visit_leaves(const Ensemble& ensemble, const Table& table, Range rows, Range rounds,
                  const Visit& visit) {
  RowReader reader(table, absent_value(ensemble));
  const size_t first = rounds.begin * ensemble.trees_per_round;
  for (size_t i = 0; i < rows.size(); ++i) {
    const double* values = reader.read(rows.begin + i);
    for (size_t k = 0; k < rounds.size() * ensemble.trees_per_round; ++k) {
      const Tree& tree = ensemble.trees[first + k];
      visit(i, k, tree, tree.find_leaf([&](size_t feature) { return values[feature]; }));
    }
  }
}

void add_block(const Ensemble& ensemble, const Table& table, Range rows, Range rounds,
               Planes<double> scores) {
  visit_leaves(ensemble, table, rows, rounds, [&](size_t i, size_t, const Tree& tree, size_t leaf) {
    size_t output = tree.first_output;
    for (const double value : tree.leaf_values(leaf)) scores[output++][i] += tree.weight * value;
  });
}

}  // namespace

Predictor::Predictor(const Ensemble& ensemble) : ensemble_(ensemble) {}

size_t Predictor::width(Answer answer) const {
  return answer == Answer::probabilities && ensemble_.outputs() == 1 ? 2 : ensemble_.outputs();
}

void Predictor::predict(const Table& table, const Request& request, double* answers) const {
  const size_t outputs = ensemble_.outputs();
  parallel_blocks(table.rows, kBlockRows, [&](Range rows, size_t) {
    const size_t count = rows.size();
    std::vector<double> cells(2 * outputs * count);
    const Planes<double> scores{cells.data(), count}, sums{scores[outputs], count};
    for (size_t output = 0; output < outputs; ++output) {
      for (size_t i = 0; i < count; ++i) {
        scores[output][i] = ensemble_.base_scores[output] +
                            (request.offsets.data ? request.offsets[output][rows.begin + i] : 0);
      }
    }
    add_linear_terms(ensemble_, table, rows, scores);
    add_block(ensemble_, table, rows, request.rounds, ensemble_.average ? sums : scores);
    if (ensemble_.average && request.rounds.size() > 0) {
      for (size_t k = 0; k < outputs * count; ++k) {
        scores.data[k] += sums.data[k] / double(request.rounds.size());
      }
    }
    write_answers(request.answer, scores, count, answers + rows.begin * width(request.answer));
  });
}

void Predictor::add_trees(const Table& table, Range rounds, Planes<double> scores) const {
  parallel_blocks(table.rows, kBlockRows, [&](Range rows, size_t) {
    add_block(ensemble_, table, rows, rounds, {scores.data + rows.begin, scores.stride});
  });
}

void Predictor::find_leaves(const Table& table, Range rounds, i32* leaves) const {
  const size_t trees = rounds.size() * ensemble_.trees_per_round;
  parallel_blocks(table.rows, kBlockRows, [&](Range rows, size_t) {
    visit_leaves(ensemble_, table, rows, rounds, [&](size_t i, size_t k, const Tree&, size_t leaf) {
      leaves[(rows.begin + i) * trees + k] = i32(leaf);
    });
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
  for (size_t output = 0; output < outputs; ++output) {
    for (size_t i = 0; i < rows; ++i) answers[i * outputs + output] = scores[output][i];
  }
}

void add_raw_scores(const Ensemble& ensemble, const Table& table, Planes<double> scores) {
  const size_t outputs = ensemble.outputs();
  std::vector<double> raw(table.rows * outputs);
  Predictor(ensemble).predict(table, {{0, ensemble.rounds()}, Answer::raw, scores}, raw.data());
  for (size_t output = 0; output < outputs; ++output) {
    for (size_t row = 0; row < table.rows; ++row) scores[output][row] = raw[row * outputs + output];
  }
}

}  // namespace bocage
