// Predictions from an ensemble.
#pragma once

#include "predict/planner.h"

namespace bocage {

enum class Answer {
  raw,            // the scores before the link
  linked,         // the scores after it
  probabilities,  // as `linked`, but a lone output p becomes the pair (1 - p, p)
};

struct Request {
  Range rounds;
  Answer answer = Answer::raw;
  Planes<const double> offsets;  // [output][row]; null if none
};

/// Many threads may use one predictor at once. The ensemble must outlive it.
class Predictor {
 public:
  /// It costs next to nothing to make. `preferred` overrides the choice of method, for tests.
  explicit Predictor(const Ensemble& ensemble, std::optional<Method> preferred = {});

  const Ensemble& ensemble() const { return ensemble_; }

  /// How many numbers `predict` writes for each row.
  size_t width(Answer answer) const;

  /// Writes [row][width].
  void predict(const Table& table, const Request& request, double* answers) const;

  /// The same for one row that has a value for every feature, with all rounds and no offset.
  void predict_row(const double* row, Answer answer, double* answers) const;

  /// Turns offsets (or zeros) in [output][row] into the ensemble's raw scores.
  void add_raw_scores(const Table& table, Planes<double> scores) const;

  /// Adds the trees of `rounds`, and nothing else, to [output][row].
  void add_trees(const Table& table, Range rounds, Planes<double> scores) const;

  /// Writes the node that each row ends in, as [row][tree of `rounds`].
  void find_leaves(const Table& table, Range rounds, i32* leaves) const;

  /// Turns raw scores in [output][row], which it overwrites, into [row][width].
  void write_answers(Answer answer, Planes<double> scores, size_t rows, double* answers) const;

  Method method_for(const Table& table) const;

 private:
  using BlockTask = FunctionRef<void(Scorer&, Range rows, size_t thread)>;

  void for_blocks(const Table& table, Range trees, BlockTask task) const;

  /// Hands each block's raw scores, as [output][row - rows.begin], to `take`.
  void for_scores(const Table& table, Range rounds, Planes<const double> offsets,
                  FunctionRef<void(Range rows, Planes<double>)> take) const;

  const Ensemble& ensemble_;
  Planner planner_;
};

inline void add_raw_scores(const Ensemble& ensemble, const Table& table, Planes<double> scores) {
  Predictor(ensemble).add_raw_scores(table, scores);
}

}  // namespace bocage
