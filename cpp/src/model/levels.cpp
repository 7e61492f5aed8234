#include "model/levels.h"

#include "base/errors.h"

namespace bocage {
namespace {

/// The cut after the same level. One that only parts missing values from the rest stays.
double recoded_threshold(double threshold, const Recoding& recoding) {
  const bool is_between_levels = threshold >= 0 && threshold < double(recoding.codes.size());
  return is_between_levels ? recoding.codes[size_t(threshold)] + 0.5 : threshold;
}

void append_recoded(std::span<const i32> set, bool missing_left, const Recoding& recoding,
                    std::vector<i32>& categories) {
  const auto start = std::ptrdiff_t(categories.size());
  for (const i32 code : set) {
    const i32 new_code = size_t(code) < recoding.codes.size() ? recoding.codes[code] : -1;
    if (new_code >= 0) categories.push_back(new_code);
  }
  if (missing_left) {
    categories.insert(categories.end(), recoding.added.begin(), recoding.added.end());
  }
  std::sort(categories.begin() + start, categories.end());
}

void require_same_codes(i32 feature, const Recoding& recoding) {
  for (size_t code = 0; code < recoding.codes.size(); ++code) {
    if (recoding.codes[code] == i32(code)) continue;
    reject("The model's leaves are linear in the position of each level of feature ", feature,
           ", so new levels can only follow the old ones. Fit it afresh with every level listed.");
  }
}

void recode(Tree& tree, const std::map<i32, Recoding>& recodings) {
  for (const i32 feature : tree.term_features) {
    if (recodings.contains(feature)) require_same_codes(feature, recodings.at(feature));
  }
  std::vector<u32> set_starts = {0};
  std::vector<i32> categories;
  for (size_t node = 0; node < tree.size(); ++node) {
    if (tree.is_leaf(node)) continue;
    const auto found = recodings.find(tree.feature[node]);
    const Recoding* recoding = found == recodings.end() ? nullptr : &found->second;
    if (!(tree.flags[node] & kCategorical)) {
      if (recoding) tree.threshold[node] = recoded_threshold(tree.threshold[node], *recoding);
      continue;
    }
    const auto set = tree.category_set(node);
    if (recoding) {
      append_recoded(set, tree.flags[node] & kMissingLeft, *recoding, categories);
    } else {
      categories.insert(categories.end(), set.begin(), set.end());
    }
    tree.threshold[node] = double(set_starts.size() - 1);
    set_starts.push_back(u32(categories.size()));
  }
  tree.set_starts = std::move(set_starts);
  tree.categories = std::move(categories);
}

}  // namespace

std::map<i32, std::vector<bool>> named_levels(const Ensemble& ensemble,
                                              const std::map<i32, size_t>& level_counts) {
  // A level parts from missing values at a split if just one of the two goes left.
  struct Lefts {
    i64 of_missing = 0;
    std::vector<i64> alone_less_together;
  };

  std::map<i32, Lefts> lefts;
  for (const auto& [feature, count] : level_counts)
    lefts[feature].alone_less_together.resize(count);
  for (const Tree& tree : ensemble.trees) {
    for (size_t node = 0; node < tree.size(); ++node) {
      if (tree.is_leaf(node) || !(tree.flags[node] & kCategorical)) continue;
      const auto found = lefts.find(tree.feature[node]);
      if (found == lefts.end()) continue;
      const bool missing_left = tree.flags[node] & kMissingLeft;
      auto& [of_missing, by_level] = found->second;
      of_missing += missing_left;
      for (const i32 code : tree.category_set(node)) {
        if (size_t(code) < by_level.size()) by_level[code] += missing_left ? -1 : 1;
      }
    }
  }
  std::map<i32, std::vector<bool>> named;
  for (const auto& [feature, counts] : lefts) {
    std::vector<bool>& is_named = named[feature];
    for (const i64 each : counts.alone_less_together)
      is_named.push_back(each + counts.of_missing > 0);
  }
  return named;
}

Ensemble recoded(Ensemble ensemble, const std::map<i32, Recoding>& recodings) {
  for (Tree& tree : ensemble.trees) recode(tree, recodings);
  return ensemble;
}

}  // namespace bocage
