// Levels: look-ups by them, and models under other codes for them.
#include "common.h"
#include "encode/lookup.h"
#include "encode/ordered_effects.h"
#include "model/levels.h"
#include "model/validation.h"

namespace bocage {
namespace {

Lookup make_lookup(std::vector<u32> features, const Array<i32>& keys, const Array<float>& values) {
  if (values.ndim() != 2) reject("A look-up's values need a row for each key.");
  return {std::move(features), span_of(keys), span_of(values), size_t(values.shape(1))};
}

struct LookupList {
  std::vector<Lookup> lookups;

  Array<float> columns(const PyTable& table) const {
    size_t width = 0;
    for (const Lookup& lookup : lookups) width += lookup.width();
    Array<float> result({width, table.rows});
    float* next = result.mutable_data();
    const GilReleased released;
    for (const Lookup& lookup : lookups) {
      lookup.fill(table, {next, table.rows});
      next += lookup.width() * table.rows;
    }
    return result;
  }
};

RowOrder checked_order(const Array<u32>& order, const Array<u32>& block_ends, size_t rows) {
  const auto members = span_of(order), ends = span_of(block_ends);
  if (members.size() != rows || ends.empty() || ends.back() != rows ||
      !std::is_sorted(ends.begin(), ends.end()) ||
      std::any_of(members.begin(), members.end(), [&](u32 row) { return row >= rows; })) {
    reject("The order must list ", rows, " rows, in blocks that end with the last.");
  }
  return {members, ends};
}

py::tuple learn_effects(const PyTable& table, const std::vector<u32>& features,
                        const Array<double>& gradients, const Array<double>& hessians,
                        const Array<double>& priors, const Array<u32>& order,
                        const Array<u32>& block_ends) {
  const size_t rows = table.rows, width = size_t(priors.size()) + 1;
  if (size_t(gradients.size()) != (width - 1) * rows || hessians.size() != gradients.size()) {
    reject("Each prior needs a gradient and a hessian for each of ", rows, " rows.");
  }
  const Derivatives derivatives{{gradients.data(), rows}, {hessians.data(), rows}, span_of(priors)};
  const RowOrder row_order = checked_order(order, block_ends, rows);
  Array<float> columns({width, rows});
  const Planes<float> planes{columns.mutable_data(), rows};
  KeyValues found;
  run_engine(1, [&] {
    found = ordered_effects(row_keys(table, features), derivatives, row_order, planes);
  });
  const std::vector<i32> codes = codes_of_keys(found.keys, features.size());
  return py::make_tuple(Array<i32>({found.keys.size(), features.size()}, codes.data()),
                        Array<float>({found.keys.size(), width}, found.values.data()), columns);
}

template <class Number>
void extend_sparse(PyTable& table, const Array<Number>& columns, const std::vector<bool>& hidden) {
  const SparseRows old = table.sparse;
  const size_t added = size_t(columns.shape(0));
  const auto room = old.starts.back() + columns.size();
  Array<i64> starts(py::ssize_t(table.rows + 1));
  Array<i32> features(room);
  Array<double> values(room);
  i64 count = 0;
  const auto append = [&, feature_at = features.mutable_data(), value_at = values.mutable_data()](
                          size_t feature, double value) {
    feature_at[count] = i32(feature);
    value_at[count++] = value;
  };
  starts.mutable_data()[0] = 0;
  for (size_t row = 0; row < table.rows; ++row) {
    const Range entries = old.entries(row);
    for (size_t entry = entries.begin; entry < entries.end; ++entry) {
      if (!hidden[old.features[entry]]) append(old.features[entry], old.values[entry]);
    }
    for (size_t column = 0; column < added; ++column) {
      append(table.features + column, columns.data()[column * table.rows + row]);
    }
    starts.mutable_data()[row + 1] = count;
  }
  table.sparse = {span_of(starts), span_of(features).first(count), {values.data(), sizeof(double)}};
  table.owners = {starts, features, values};
}

template <class Number>
void extend_dense(PyTable& table, const Array<Number>& columns, const std::vector<bool>& hidden) {
  static constexpr i8 kZero = 0;
  constexpr NumberType kType = std::is_same_v<Number, u8> ? NumberType::u8 : NumberType::f32;
  for (size_t feature = 0; feature < table.features; ++feature) {
    if (hidden[feature]) table.columns[feature] = {&kZero, 0, NumberType::i8};
  }
  for (size_t column = 0; column < size_t(columns.shape(0)); ++column) {
    table.columns.push_back({columns.data() + column * table.rows, sizeof(Number), kType});
  }
  table.owners.push_back(columns);
}

template <class Number>
PyTable extended(PyTable table, const Array<Number>& columns, const std::vector<u32>& hidden) {
  if (columns.ndim() != 2 || size_t(columns.shape(1)) != table.rows) {
    reject("Each new column needs ", table.rows, " rows.");
  }
  std::vector<bool> is_hidden(table.features);
  for (const u32 feature : hidden) {
    if (feature >= table.features) reject("There is no feature ", feature, " to hide.");
    is_hidden[feature] = true;
  }
  (table.is_sparse() ? extend_sparse<Number> : extend_dense<Number>)(table, columns, is_hidden);
  table.features += size_t(columns.shape(0));
  return table;
}

Ensemble checked_recoded(const Ensemble& ensemble, const std::map<i32, Recoding>& recodings) {
  Ensemble result = recoded(ensemble, recodings);
  validate(result);
  return result;
}

}  // namespace

void bind_encode(py::module_& module) {
  module.attr("UNSEEN_LEVEL") = kUnseenLevel;
  py::class_<Recoding>(module, "Recoding")
      .def(py::init<std::vector<i32>, std::vector<i32>>(), "codes"_a, "added"_a);
  module.def("recoded", &checked_recoded, "ensemble"_a, "recodings"_a);
  module.def("named_levels", &named_levels, "ensemble"_a, "level_counts"_a);
  module.def("most_levels_in_key", &most_levels_in_key, "features"_a);
  py::class_<Lookup>(module, "Lookup")
      .def(py::init(&make_lookup), "features"_a, "keys"_a, "values"_a);
  py::class_<LookupList>(module, "LookupList")
      .def(py::init<std::vector<Lookup>>(), "lookups"_a)
      .def("columns", &LookupList::columns, "table"_a, "Every look-up's, as (columns, rows).");
  module.def("learn_effects", &learn_effects, "table"_a, "features"_a, "gradients"_a, "hessians"_a,
             "priors"_a, "order"_a, "block_ends"_a,
             "The keys' codes, their values, and the training rows' columns.");
  module.def("extended_table", &extended<float>, "table"_a, "columns"_a, "hidden"_a = py::tuple(),
             "The table with `columns` after its own, and with the `hidden` features all 0.");
  module.def("extended_by_flags", &extended<u8>, "table"_a, "columns"_a, "hidden"_a = py::tuple(),
             "The same, with a byte for each new cell.");
}

}  // namespace bocage
