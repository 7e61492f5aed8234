#include "objective/targets.h"

#include <atomic>
#include <cmath>

#include "base/errors.h"
#include "stats/exact_sum.h"

namespace bocage {
namespace {

void require_values(const Targets& targets, std::string_view user, const std::string& wanted,
                    FunctionRef<bool(double)> allowed, Collective& ranks) {
  std::string complaint = find_refused(targets, targets.y, targets.columns, allowed);
  if (!complaint.empty()) {
    complaint = std::string(user) + " needs " + wanted + ", but in " + targets.name + ", " +
                complaint + ". Correct or drop such rows, or choose another.";
  }
  reject_together(ranks, complaint);
}

}  // namespace

double total_weight(const Targets& targets, Collective& ranks) {
  return sum_rows(ranks, targets.rows, [&](size_t row) { return targets.weight(row); });
}

void reject_together(Collective& ranks, const std::string& complaint) {
  const std::vector<Bytes> all = ranks.allgather(std::as_bytes(std::span(complaint)));
  for (size_t rank = 0; rank < all.size(); ++rank) {
    if (all[rank].empty()) continue;
    const std::string_view text(reinterpret_cast<const char*>(all[rank].data()), all[rank].size());
    if (all.size() == 1) reject(text);
    reject("On rank ", rank, ": ", text);
  }
}

std::string find_refused(const Targets& targets, Planes<const double> values, size_t columns,
                         FunctionRef<bool(double)> allowed) {
  std::atomic<bool> is_any_refused = false;
  parallel_blocks(targets.rows, 16384, [&](Range rows, size_t) {
    for (size_t column = 0; column < columns; ++column) {
      if (!std::all_of(values[column] + rows.begin, values[column] + rows.end, allowed))
        is_any_refused = true;
    }
  });
  if (!is_any_refused) return "";
  std::string description;
  i64 earliest = std::numeric_limits<i64>::max();
  for (size_t column = 0; column < columns; ++column) {
    for (size_t row = 0; row < targets.rows; ++row) {
      if (allowed(values[column][row])) continue;
      const i64 number = targets.row_numbers.empty() ? i64(row) : targets.row_numbers[row];
      if (number >= earliest) continue;
      earliest = number;
      description = "row " + std::to_string(number) +
                    (columns > 1 ? " of column " + std::to_string(column) : "") + " is " +
                    number_text(values[column][row]);
    }
  }
  return description;
}

void require_domain(const Targets& targets, Domain domain, std::string_view user,
                    Collective& ranks) {
  const auto require = [&](const char* wanted, FunctionRef<bool(double)> allowed) {
    require_values(targets, user, wanted, allowed, ranks);
  };
  switch (domain) {
    case Domain::any:
      return;
    case Domain::not_negative:
      return require("targets of 0 or more", [](double y) { return y >= 0; });
    case Domain::positive:
      return require("targets above 0", [](double y) { return y > 0; });
    case Domain::probability:
      return require("targets from 0 to 1", [](double y) { return y >= 0 && y <= 1; });
    case Domain::binary:
      return require("targets of 0 or 1", [](double y) { return y * (y - 1) == 0; });
    case Domain::above_minus_one:
      return require("targets above -1", [](double y) { return y > -1; });
  }
}

void require_one_column(const Targets& targets, std::string_view user) {
  if (targets.columns == 1) return;
  reject(user, " needs one target for each row, but ", targets.name, " has ", targets.columns,
         " columns. Fit one model for each column.");
}

void require_classes(const Targets& targets, size_t classes, std::string_view user,
                     Collective& ranks) {
  require_one_column(targets, user);
  const auto is_class = [&](double y) { return y >= 0 && y < double(classes) && y == i64(y); };
  require_values(targets, user, "whole numbers from 0 to " + std::to_string(i64(classes) - 1),
                 is_class, ranks);
}

void require_queries(const Targets& targets, std::string_view user, Collective& ranks) {
  require_one_column(targets, user);
  if (global_sum(ranks, targets.rows > 0 && targets.query_starts.empty()) == 0) return;
  reject(user, " needs to know the queries of ", targets.name,
         ". Use a ranker, and pass qid or group.");
}

void require_offsets(const Targets& targets, size_t outputs, Collective& ranks) {
  const bool fits = targets.offset_columns == 0 || targets.offset_columns == outputs;
  reject_together(ranks, fits ? ""
                              : "The offset of " + targets.name + " has " +
                                    std::to_string(targets.offset_columns) +
                                    " columns. Give it one for each of the model's " +
                                    std::to_string(outputs) + " outputs.");
}

}  // namespace bocage
