// Putting a node's rows in the order of one feature.
//
// The result is a list of entries for the scan. Sorting gives an entry for each label; counting,
// which is cheaper when the rows outnumber the codes, gives one for each code and output. The sums
// at the boundaries between codes are the same either way, so the choice never changes a tree.
#pragma once

#include "forest/coded_column.h"
#include "forest/node_labels.h"

namespace bocage::forest {

struct Entry {
  u32 code;
  u32 output;
  LabelSums sums;
};

/// Codes in any order, each with a label for every target.
struct Listing {
  std::span<const u32> codes;
  const LabelSums* label_sums;
  const u32* outputs;
};

class NodeSorter {
 public:
  /// Without `always_lists`, a column of few codes is counted as it is read, and has no listing.
  NodeSorter(const NodeLabels& labels, size_t rows, bool always_lists);

  /// Moves on to the node that `labels` holds. Its rows ascend.
  void begin_node(std::span<const BagRow> rows);

  /// Reads the node's codes of a column. Returns false if they are all the same.
  bool read(const CodedColumn& column);

  /// Reads the first target as if it were a feature, coded by its sorted order. For small nodes
  /// only.
  void read_targets();

  /// Every row's code, whatever the column's storage.
  std::span<u32> read_all(const CodedColumn& column);

  u32 lowest() const { return lowest_; }

  /// The largest code that was read below `limit`, or the lowest if there is none.
  u32 highest_below(u32 limit) const;

  /// The code up to which rows go left at the threshold `value`. It is at least `lowest()` and
  /// below `highest`, so that neither side is empty.
  u32 last_code_at_most(const CodedColumn& column, double value, u32 highest) const;

  /// Recodes to 0 up to `cut`, 1 above it and 2 for `missing`, so that only one threshold is left.
  void coarsen(u32 cut, u32 missing);

  bool has_unlisted_zeros() const { return has_unlisted_zeros_; }

  bool is_counted() const { return is_counted_; }

  Listing listing() const { return {{codes_.data(), listed_}, label_sums_, outputs_}; }

  /// Replaces what was read by a shorter listing with the same totals. Its codes must lie between
  /// the lowest and the highest that were read.
  void replace(const Listing& shorter);

  /// The entries, in ascending order of code.
  std::span<Entry> order();

  /// For a single output: the sums of the codes in ascending order, with empty slots among them.
  /// Empty if `order` would be quicker. It must be followed by `clear_slots`.
  std::span<const LabelSums> fill_slots();

  u32 code_of_slot(u32 slot) const {
    return has_slot_for_each_code_ ? lowest_ + slot : slot_codes_[slot];
  }

  void clear_slots(size_t count) { std::fill_n(first_slot(), count, LabelSums{}); }

  u32 highest() const { return highest_; }

 private:
  template <class Use>
  void with_codes(const CodedColumn& column, const Use& use) const;
  void begin_reading();
  void read_dense(const CodedColumn& column);
  bool pays_to_count(const CodedColumn& column) const;
  void read_and_count(const CodedColumn& column);
  void find_exceptions(const CodedColumn& column);
  void read_sparse(const CodedColumn& column);
  template <class CodeOf>
  void count_labels(size_t code_count, const CodeOf& code_of);
  template <size_t Copies, class CodeOf>
  void add_labels(const CodeOf& code_of);
  void count_listing();

  LabelSums* first_slot() {
    return table_.data() + (is_counted_ ? lowest_ * labels_.totals.size() : 0);
  }

  size_t collect_entries(size_t code_count);
  size_t sort_labels();
  size_t insert_zeros(size_t entry_count);

  const NodeLabels& labels_;
  std::span<const BagRow> rows_;

  // The rows that were read: all, or the exceptions of a mostly zero column.
  size_t listed_ = 0;
  Buffer<u32> codes_;
  const LabelSums* label_sums_ = nullptr;
  const u32* outputs_ = nullptr;
  u32 lowest_ = 0;
  u32 highest_ = 0;
  bool has_unlisted_zeros_ = false;
  u32 zero_code_ = 0;
  bool always_lists_;
  bool is_counted_ = false;  // the table has them already, from code 0

  Buffer<u32> places_;        // a place is an index into the node's rows
  Buffer<u32> place_of_row_;  // in `rows_`; stale for the rows of other nodes
  bool knows_places_ = false;
  std::vector<LabelSums> listed_label_sums_;
  std::vector<u32> listed_outputs_;
  Buffer<LabelSums> table_;  // all zeros between uses
  bool has_slot_for_each_code_ = false;
  Buffer<u32> slot_codes_;
  Buffer<u64> keys_;
  Buffer<Entry> entries_;
};

}  // namespace bocage::forest
