#include "explain/walks.h"

#include "base/errors.h"
#include "base/limits.h"

namespace bocage {

void require_constant_leaves(const Ensemble& ensemble) {
  if (!ensemble.has_linear_leaves()) return;
  reject("Without a background, SHAP values are defined for constant leaves, and this model's ",
         "are linear. Use shap_values(X, background=some_rows), or fit without linear_tree.");
}

Extent extent_of(const Tree& tree, const ModelInputs& inputs, std::vector<u32>& uses) {
  Extent most, path;
  std::vector<i32> pending;  // ~node marks the way back up
  if (!tree.is_leaf(0)) pending.push_back(0);
  while (!pending.empty()) {
    const i32 node = pending.back();
    u32& count = uses[inputs.first[tree.feature[node < 0 ? ~node : node]]];
    if (node < 0) {
      pending.pop_back();
      path = {path.depth - 1, path.features - (--count == 0)};
      continue;
    }
    pending.back() = ~node;
    path = {path.depth + 1, path.features + (count++ == 0)};
    most = {std::max(most.depth, path.depth), std::max(most.features, path.features)};
    for (const i32 child : {tree.child[node], tree.child[node] + 1}) {
      if (!tree.is_leaf(child)) pending.push_back(child);
    }
  }
  return most;
}

void read_inputs(const ModelInputs& inputs, const Table& table, Range rows, Planes<double> values) {
  InputReader<double>(inputs, table, rows.size())
      .read(rows, [&](size_t input, const InputBlock<double>& column) {
        if (column.entry_rows)
          return column.spread(column.values.data(), rows.size(), values[input]);
        std::copy(column.values.begin(), column.values.end(), values[input]);
      });
}

Buffer<u8> make_category_flags(const ModelInputs& inputs) {
  return Buffer<u8>(inputs.largest_code <= kMaxCategories ? inputs.largest_code + 2 : 0);
}

}  // namespace bocage
