// Trees as operations on sets of rows: the method for batches and trees of moderate size.
//
// A mask has one bit for each row of a block. First, every distinct test in the model is answered
// for the whole block, as the mask of the rows that it sends right. Then a tree is replayed split
// by split: each moves the rows of one leaf that are in the test's mask to a new leaf. That is two
// logical operations for 512 rows, and the same ones for numbers, categories and missing values.
#pragma once

#include <memory>

#include "base/bucketize.h"
#include "predict/inputs.h"
#include "predict/scorer.h"

namespace bocage {

inline constexpr size_t kMaskRows = 512;
inline constexpr size_t kMostMaskLeaves = 2048;

/// Up to 254 thresholds of one input. It has a mask for each, and then one of the missing values,
/// which all its other masks send right.
struct NumberTests {
  u32 first_mask;
  u32 count;
  CutSearch search;
};

/// The category sets of one input. It has a mask for each, and then one of the missing values.
/// Each category that some set names has a slot, which collects its rows.
struct CategoryTests {
  static constexpr u32 kOtherSlot = 0;
  static constexpr u32 kMissingSlot = 1;

  u32 first_mask = 0;
  u32 slots = 2;
  std::vector<u32> slot_of_code;  // the last entry stands for all larger codes
  std::vector<u32> set_starts = {0};
  std::vector<u32> set_slots;
};

struct InputTests {
  std::vector<NumberTests> numbers;
  CategoryTests categories;
};

/// A tree starts with every row in leaf 0, and its step k creates leaf k + 1.
struct MaskStep {
  u32 leaf;
  u32 right;   // the mask of the rows that move
  u32 except;  // and of those that stay after all: the missing ones, or mask 0, which is empty
};

struct MaskTree {
  size_t first_leaf;   // in `steps` and `nodes`
  size_t first_value;  // in `values`
  size_t leaves;
};

struct MaskProgram {
  /// The ensemble must pass `suits_masks`.
  MaskProgram(const Ensemble& ensemble, const ModelInputs& inputs);

  u32 masks = 1;
  size_t work_masks = 0;          // enough for any input's slots, and for any tree's leaves
  std::vector<InputTests> tests;  // for each input
  std::vector<MaskTree> trees;
  std::vector<MaskStep> steps;
  std::vector<i32> nodes;      // the tree's own number for each leaf
  std::vector<double> values;  // [tree][output][leaf], times the tree's weight
};

bool suits_masks(const Ensemble& ensemble, const ModelInputs& inputs);

/// The scorer takes up to kMaskRows rows at once.
BOCAGE_KERNEL(std::unique_ptr<Scorer>, make_mask_scorer,
              (const Ensemble&, const ModelInputs&, const MaskProgram&, const Table&));

}  // namespace bocage
