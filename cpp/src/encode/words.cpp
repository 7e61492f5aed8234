#include "encode/words.h"

namespace bocage {
namespace {

// clang-format off
constexpr CharacterRange kBreaks[] = {
    {0x0000, 0x002F}, {0x003A, 0x0040}, {0x005B, 0x0060}, {0x007B, 0x00BF},  // ASCII and Latin-1
    {0x060C, 0x060C}, {0x061B, 0x061F}, {0x06D4, 0x06D4},  // Arabic punctuation
    {0x0964, 0x0965},                                      // Indic full stops
    {0x2000, 0x200B}, {0x200E, 0x206F},  // spaces and punctuation, but not the two joiners
    {0x3000, 0x3003}, {0x3008, 0x301F},  // East Asian punctuation
    {0xD800, 0xDFFF}, {0xFE00, 0xFE0F},  // halves of characters; the selectors of emoji's styles
    {0xFF01, 0xFF0F}, {0xFF1A, 0xFF20},  // full-width punctuation
};
constexpr CharacterRange kLone[] = {
    {0x0E00, 0x109F}, {0x1780, 0x17FF},  // Thai, Lao, Tibetan and Myanmar; Khmer
    {0x2600, 0x27BF},                    // symbols
    {0x3040, 0x9FFF}, {0xF900, 0xFAFF},  // kana and ideographs
    {0x1F000, 0x3FFFF},                  // emoji and further ideographs
};
// clang-format on

bool is_among(u32 character, std::span<const CharacterRange> ranges) {
  for (const auto& [first, last] : ranges) {
    if (character <= last) return character >= first;
  }
  return false;
}

template <class Visitor>
void for_each_term(std::span<const u32> text, const Visitor& visit) {
  std::u32string word, pair;
  const auto end_word = [&] {
    if (word.empty()) return;
    visit(word);
    if (!pair.empty()) visit(pair.append(1, U' ').append(word));
    pair.swap(word);
    word.clear();
  };
  for (const u32 character : text) {
    const bool is_break = is_among(character, kBreaks), is_lone = is_among(character, kLone);
    if (is_break || is_lone) end_word();
    if (!is_break) word.push_back(char32_t(character));
    if (is_lone) end_word();
  }
  end_word();
}

}  // namespace

std::span<const CharacterRange> break_characters() { return kBreaks; }

std::span<const CharacterRange> lone_characters() { return kLone; }

std::vector<std::u32string> common_terms(Texts texts, size_t most, size_t least_texts) {
  struct Tally {
    size_t texts = 0;
    size_t after_last = 0;
  };

  std::unordered_map<std::u32string, Tally> tallies;
  for (size_t text = 0; text < texts.ends.size(); ++text) {
    for_each_term(texts[text], [&](const std::u32string& term) {
      Tally& tally = tallies[term];
      if (tally.after_last <= text) tally = {tally.texts + 1, text + 1};
    });
  }
  std::vector<std::pair<i64, std::u32string>> ranked;
  for (const auto& [term, tally] : tallies) {
    if (tally.texts >= least_texts) ranked.emplace_back(-i64(tally.texts), term);
  }
  std::sort(ranked.begin(), ranked.end());
  ranked.resize(std::min(most, ranked.size()));
  std::vector<std::u32string> terms;
  for (auto& [_, term] : ranked) terms.push_back(std::move(term));
  return terms;
}

Vocabulary::Vocabulary(Texts terms) : size_(terms.ends.size()) {
  for (size_t term = 0; term < size_; ++term) {
    numbers_.emplace(std::u32string(terms[term].begin(), terms[term].end()), u32(term));
  }
}

Occurrences Vocabulary::find_in(Texts texts) const {
  Occurrences found;
  std::vector<size_t> after_last(size_);
  for (size_t text = 0; text < texts.ends.size(); ++text) {
    for_each_term(texts[text], [&](const std::u32string& term) {
      const auto entry = numbers_.find(term);
      if (entry == numbers_.end() || after_last[entry->second] > text) return;
      after_last[entry->second] = text + 1;
      found.texts.push_back(u32(text));
      found.terms.push_back(entry->second);
    });
  }
  return found;
}

}  // namespace bocage
