#include "base/bucketize.h"

namespace bocage {
namespace {

template <class Real>
CutTree<Real> arrange(std::span<const double> cuts, u32 levels) {
  constexpr size_t kWidestRegister = 64 / sizeof(Real);
  const size_t size = size_t{1} << levels;
  CutTree<Real> tree{std::vector<Real>(size + kWidestRegister), std::vector<Key<Real>>(size)};
  for (size_t position = 1; position < size; ++position) {
    // A position's trailing zeros give its height in the tree.
    const size_t node = (size + position) >> (std::countr_zero(position) + 1);
    const double cut = position <= cuts.size() ? cuts[position - 1] : kInfinity;
    tree.pivots[node] = Real(sizeof(Real) == 4 ? float_at_most(cut) : cut);
    tree.keys[node] = unsigned_key(tree.pivots[node]);
  }
  return tree;
}

}  // namespace

CutSearch::CutSearch(std::span<const double> cuts, u32 missing)
    : missing_bin(missing),
      levels(u32(std::bit_width(cuts.size()))),
      doubles(arrange<double>(cuts, levels)),
      floats(arrange<float>(cuts, levels)) {}

}  // namespace bocage
