// Interventional Shapley values of one tree, for every pair of a row and a background row.
//
// A row *strays* on a feature if it fails one of that feature's tests on the path to a node. A mix
// of the pair's two rows reaches a leaf if it takes from the background row the m features on which
// the row strays, and from the row the k on which the background row does. If both stray on one
// feature, no mix reaches the leaf. Otherwise the pair is *live*, and a leaf of value v gives
//
//   to each of the k features:   v (k - 1)! m! / (k + m)!,
//   to each of the m features:  -v k! (m - 1)! / (k + m)!.
//
// Live pairs go down the tree as bits, so a split costs a row one operation for each 64 background
// rows. Only leaves visit pairs one by one.
#pragma once

#include "base/isa.h"
#include "explain/walks.h"

namespace bocage {

inline constexpr size_t kWordBits = 64;
inline constexpr size_t kMostBackgroundWords = 8;

/// The two weights above, at [m * stride + k].
struct PairWeights {
  struct Entry {
    double gain = 0;
    double loss = 0;
  };

  size_t stride = 0;
  std::vector<Entry> entries;
};

/// A part of the background, and all else that the threads share.
struct Intervention {
  const ModelInputs& inputs;
  std::span<const u32> players;  // of each input: the first input that is known with it
  const PairWeights& weights;
  size_t background_rows;
  Planes<const double> background;  // [input], in whole words
};

/// One of a tree's columns of leaf values.
struct InterventionTerm {
  const Tree& tree;
  size_t column;
  double scale;
  size_t slots;  // the most distinct features on a path, in whole vectors
};

/// One thread's memory. A plane has `rows` entries. A feature's *slot* is its place among the
/// distinct features on the current path. Between trees the sums below `shares` are all 0.
struct InterventionBlock {
  /// The planes of `path` for each level, beside one for each word of the background.
  static constexpr size_t kLevelPlanes = 3;

  struct LiveWord {
    u64 bits;
    u32 row;
    u32 first;  // the background row of its lowest bit
  };

  size_t rows = 0;
  Buffer<double> values;    // [input]
  Buffer<double> shares;    // [input]: the sums so far
  Buffer<double> gains;     // [row][slot]
  Buffer<double> losses;    // [depth + 1]: over the leaves below a level's current child
  Buffer<double> strayed;   // [background row][slot]: 1 or 0
  Buffer<i64> path;         // [depth + 1][plane]
  Buffer<LiveWord> live;    // a leaf's, at most one for each row and word
  Buffer<u32> last_levels;  // for each input, and 0 between trees
  Buffer<u8> in_set;
};

BOCAGE_KERNEL(void, add_intervention_shares,
              (const InterventionTerm&, const Intervention&, InterventionBlock&));

}  // namespace bocage
