// A copy of the trees for a model that answers row after row, as in a service.
//
// A step through a Tree reads four arrays, and so four cache lines. Here it reads 16 bytes.
#pragma once

#include "predict/scorer.h"

namespace bocage {

class PackedTrees {
 public:
  /// False for linear leaves, and where the nodes would take more than 64 MB.
  static bool suits(const Ensemble& ensemble);

  explicit PackedTrees(const Ensemble& ensemble);

  /// Adds the leaves of a row that has a value for every feature to [output][0].
  void add_to_row(Range trees, const double* row, Planes<double> scores) const;

 private:
  struct Set {
    u32 first_word;  // in `set_bits_`
    u32 codes;       // how many have a bit there
  };

  struct Node {
    union {
      double number;  // a threshold, or a leaf's one value times its weight
      Set set;
      const double* values;  // of a leaf that has several
    };

    u32 feature;     // at a leaf, the output
    u32 child : 24;  // at a leaf, its number of values
    u32 flags : 8;
  };

  Node packed(const Tree& tree, size_t node, u32 root);
  bool holds(Set set, double value) const;

  const Ensemble& ensemble_;
  std::vector<u32> roots_;
  std::vector<double> weights_;  // by tree
  std::vector<Node> nodes_;
  std::vector<u64> set_bits_;
};

}  // namespace bocage
