// The features that are derived from numbers, dates and free text.
#include "common.h"
#include "encode/formula.h"
#include "encode/words.h"

namespace bocage {
namespace {

struct FormulaList {
  std::vector<Formula> formulas;

  Array<float> columns(const PyTable& table) const {
    Array<float> result({formulas.size(), table.rows});
    float* first = result.mutable_data();
    const GilReleased released;
    for (size_t i = 0; i < formulas.size(); ++i) formulas[i].fill(table, first + i * table.rows);
    return result;
  }
};

Texts checked_texts(const Array<u32>& characters, const Array<u64>& ends) {
  const Texts texts{span_of(characters), span_of(ends)};
  if (!std::is_sorted(texts.ends.begin(), texts.ends.end()) ||
      (!texts.ends.empty() && texts.ends.back() != texts.characters.size())) {
    reject("The texts' ends must ascend to the number of characters.");
  }
  return texts;
}

std::vector<std::u32string> find_common_terms(const Array<u32>& characters, const Array<u64>& ends,
                                              size_t most, size_t least_texts) {
  const Texts texts = checked_texts(characters, ends);
  const GilReleased released;
  return common_terms(texts, most, least_texts);
}

py::tuple find_terms(const Vocabulary& vocabulary, const Array<u32>& characters,
                     const Array<u64>& ends) {
  const Texts texts = checked_texts(characters, ends);
  Occurrences found;
  run_engine(1, [&] { found = vocabulary.find_in(texts); });
  const auto count = py::ssize_t(found.texts.size());
  return py::make_tuple(Array<u32>(count, found.texts.data()),
                        Array<u32>(count, found.terms.data()));
}

std::vector<CharacterRange> listed(std::span<const CharacterRange> ranges) {
  return {ranges.begin(), ranges.end()};
}

}  // namespace

void bind_derived(py::module_& module) {
  py::enum_<Operation>(module, "Operation")
      .value("hour", Operation::hour)
      .value("weekday", Operation::weekday)
      .value("day", Operation::day)
      .value("month_and_day", Operation::month_and_day)
      .value("days_between", Operation::days_between)
      .value("sum", Operation::sum)
      .value("difference", Operation::difference)
      .value("product", Operation::product)
      .value("ratio", Operation::ratio)
      .value("projection", Operation::projection);
  py::class_<Formula>(module, "Formula")
      .def(py::init<Operation, std::vector<u32>, std::vector<double>>(), "operation"_a,
           "features"_a, "constants"_a);
  py::class_<FormulaList>(module, "FormulaList")
      .def(py::init<std::vector<Formula>>(), "formulas"_a)
      .def("columns", &FormulaList::columns, "table"_a, "Every formula's, as (columns, rows).");

  module.def("break_characters", [] { return listed(break_characters()); });
  module.def("lone_characters", [] { return listed(lone_characters()); });
  module.def("common_terms", &find_common_terms, "characters"_a, "ends"_a, "most"_a,
             "least_texts"_a);
  py::class_<Vocabulary>(module, "Vocabulary")
      .def(py::init([](const Array<u32>& characters, const Array<u64>& ends) {
             return Vocabulary(checked_texts(characters, ends));
           }),
           "characters"_a, "ends"_a)
      .def("find_in", &find_terms, "characters"_a, "ends"_a,
           "The number of the text and of the term, for each term that a text holds.");
}

}  // namespace bocage
