#include "forest/threshold_search.h"

namespace bocage::forest {
namespace {

GapRules rules_of(const NodeLabels& labels, const ChildLimits& limits) {
  return {labels.total, std::max(limits.rows, u32{1}), limits.weight};
}

}  // namespace

bool search_thresholds(const MeanGap& criterion, NodeSorter& sorter, u32 missing,
                       const NodeLabels& labels, const ChildLimits& limits, CodeBoundary& best) {
  const bool is_plain =
      limits.direction == 0 && limits.bounds.is_open() && !sorter.has_unlisted_zeros();
  const auto slots = is_plain ? sorter.fill_slots() : std::span<const LabelSums>();
  if (slots.empty()) return scan_entries(criterion, sorter.order(), missing, labels, limits, best);

  const GapRules rules = rules_of(labels, limits);
  SlotBoundary found{best.score, 0, {}};
  const bool has_missing = sorter.highest() == missing;
  const bool missing_right = scan_slots(slots, {}, rules, found);
  const bool missing_left = has_missing && scan_slots(slots, slots.back(), rules, found);
  if (missing_right || missing_left) {
    u32 above = found.slot + 1;
    while (slots[above].is_empty()) ++above;
    best = {found.score,
            sorter.code_of_slot(found.slot),
            sorter.code_of_slot(above),
            missing_left,
            has_missing,
            found.left};
  }
  sorter.clear_slots(slots.size());
  return missing_right || missing_left;
}

SmallNodeSearch::SmallNodeSearch(const CodedTable& table, const ForestConfig& config)
    : records_{table.rows.data(), table.row_bytes},
      most_rows_(scaled_to_register(kMostRowsToPair)),
      sources_(table.columns.size()) {
  if (config.tree.random_thresholds || !config.tree.monotone.empty()) most_rows_ = 0;
  for (size_t feature = 0; feature < sources_.size(); ++feature) {
    const CodedColumn& column = table.columns[feature];
    if (column.is_categorical || !column.has_all_codes) continue;
    sources_[feature] = {u32(static_cast<const u8*>(column.codes_by_row.data) - records_.data),
                         ~u32{0} >> (32 - 8 * column.code_bytes()), column.missing_code()};
  }
}

void SmallNodeSearch::run(std::span<const BagRow> rows, const NodeLabels& labels,
                          const ChildLimits& limits) {
  scan_abreast(rows, labels.label_sums.data(), records_, rules_of(labels, limits), lanes_);
}

CodeBoundary SmallNodeSearch::boundary(size_t lane) const {
  return {lanes_.scores[lane],
          u32(lanes_.below[lane]),
          u32(lanes_.above[lane]),
          bool(lanes_.missing_left >> lane & 1),
          bool(lanes_.has_missing >> lane & 1),
          {i64(lanes_.amounts[lane]), lanes_.masses[lane]}};
}

}  // namespace bocage::forest
