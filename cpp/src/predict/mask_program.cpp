#include "predict/mask_program.h"

#include "base/limits.h"

namespace bocage {
namespace {

constexpr size_t kMostCuts = 254;  // their bins and the missing one must fit a byte
constexpr size_t kMostValues = size_t{1} << 24;
constexpr size_t kValuePadding = 64;  // tables are read as whole registers

/// A split, waiting to learn the number of its mask.
struct Split {
  double threshold;
  u32 tree;
  u32 node;
  u32 step;
  bool missing_left;
};

void lay_out_tree(const Tree& tree, u32 index, const ModelInputs& inputs, MaskProgram& program,
                  std::vector<std::vector<Split>>& splits) {
  const MaskTree laid{program.nodes.size(), program.values.size(), tree.size() / 2 + 1};
  program.trees.push_back(laid);
  program.work_masks = std::max(program.work_masks, round_up(laid.leaves, 8));
  program.steps.resize(laid.first_leaf + laid.leaves);
  program.nodes.resize(laid.first_leaf + laid.leaves);
  program.values.resize(laid.first_value + laid.leaves * tree.width);
  std::vector<u32> leaf_of(tree.size());
  u32 leaves = 1;
  for (u32 node = 0; node < tree.size(); ++node) {
    const u32 leaf = leaf_of[node];
    if (tree.is_leaf(node)) {
      program.nodes[laid.first_leaf + leaf] = i32(node);
      const Planes<double> values{&program.values[laid.first_value], laid.leaves};
      for (size_t k = 0; k < tree.width; ++k)
        values[k][leaf] = tree.weight * tree.leaf_values(node)[k];
      continue;
    }
    const u32 step = u32(laid.first_leaf + leaves - 1);
    program.steps[step].leaf = leaf;
    splits[inputs.of_split(tree, node)].push_back(
        {tree.threshold[node], index, node, step, bool(tree.flags[node] & kMissingLeft)});
    leaf_of[tree.child[node]] = leaf;
    leaf_of[tree.child[node] + 1] = leaves++;
  }
}

std::vector<NumberTests> number_tests(std::vector<Split>& splits, MaskProgram& program) {
  std::sort(splits.begin(), splits.end(),
            [](const Split& a, const Split& b) { return a.threshold < b.threshold; });
  std::vector<NumberTests> tests;
  for (size_t begin = 0, end = 0; begin < splits.size(); begin = end) {
    std::vector<double> cuts;
    for (; end < splits.size(); ++end) {
      if (cuts.empty() || splits[end].threshold != cuts.back()) {
        if (cuts.size() == kMostCuts) break;
        cuts.push_back(splits[end].threshold);
      }
      program.steps[splits[end].step].right = program.masks + u32(cuts.size() - 1);
    }
    const u32 count = u32(cuts.size());
    for (size_t k = begin; k < end; ++k) {
      if (splits[k].missing_left) program.steps[splits[k].step].except = program.masks + count;
    }
    tests.push_back({program.masks, count, CutSearch(cuts, count + 1)});
    program.masks += count + 1;
  }
  return tests;
}

CategoryTests category_tests(const Ensemble& ensemble, std::span<const Split> splits,
                             MaskProgram& program) {
  CategoryTests tests;
  tests.first_mask = program.masks;
  tests.slot_of_code.resize(1);
  const u32 missing_mask = tests.first_mask + u32(splits.size());
  for (const Split& split : splits) {
    for (const size_t code : ensemble.trees[split.tree].category_set(split.node)) {
      if (tests.slot_of_code.size() < code + 2) tests.slot_of_code.resize(code + 2);
      u32& slot = tests.slot_of_code[code];
      if (slot == CategoryTests::kOtherSlot) slot = tests.slots++;
      tests.set_slots.push_back(slot);
    }
    tests.set_starts.push_back(u32(tests.set_slots.size()));
    program.steps[split.step].right = program.masks++;
    if (split.missing_left) program.steps[split.step].except = missing_mask;
  }
  ++program.masks;
  program.work_masks = std::max<size_t>(program.work_masks, tests.slots);
  return tests;
}

}  // namespace

MaskProgram::MaskProgram(const Ensemble& ensemble, const ModelInputs& inputs)
    : tests(inputs.size()) {
  std::vector<std::vector<Split>> splits(inputs.size());
  for (u32 t = 0; t < ensemble.trees.size(); ++t) {
    lay_out_tree(ensemble.trees[t], t, inputs, *this, splits);
  }
  values.resize(values.size() + kValuePadding);
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (inputs.is_categorical(input)) {
      tests[input].categories = category_tests(ensemble, splits[input], *this);
    } else {
      tests[input].numbers = number_tests(splits[input], *this);
    }
  }
}

bool suits_masks(const Ensemble& ensemble, const ModelInputs& inputs) {
  size_t values = 0;
  for (const Tree& tree : ensemble.trees) {
    if (tree.size() >= 2 * kMostMaskLeaves) return false;
    values += (tree.size() / 2 + 1) * tree.width;
  }
  return values <= kMostValues && inputs.largest_code <= kMaxCategories;
}

}  // namespace bocage
