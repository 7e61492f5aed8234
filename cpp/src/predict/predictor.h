// Predictions from an ensemble.
#pragma once

#include <memory>

#include "base/table.h"
#include "model/ensemble.h"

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
  explicit Predictor(const Ensemble& ensemble);

  const Ensemble& ensemble() const { return ensemble_; }

  /// How many numbers `predict` writes for each row.
  size_t width(Answer answer) const;

  /// Writes [row][width].
  void predict(const Table& table, const Request& request, double* answers) const;

  /// Adds the trees of `rounds`, and nothing else, to [output][row].
  void add_trees(const Table& table, Range rounds, Planes<double> scores) const;

  /// Writes the node that each row ends in, as [row][tree of `rounds`].
  void find_leaves(const Table& table, Range rounds, i32* leaves) const;

  /// Turns raw scores in [output][row], which it overwrites, into [row][width].
  void write_answers(Answer answer, Planes<double> scores, size_t rows, double* answers) const;

 private:
  const Ensemble& ensemble_;
};

/// Turns offsets (or zeros) in [output][row] into the ensemble's raw scores.
void add_raw_scores(const Ensemble& ensemble, const Table& table, Planes<double> scores);

}  // namespace bocage
