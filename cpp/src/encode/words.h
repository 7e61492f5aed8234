// The words of free text, in any script.
//
// A word is a run of characters between breaks. In scripts that are written without spaces, and
// among emoji, each character is a word. A term is a word, or two neighbours with a space between.
#pragma once

#include <string>
#include <unordered_map>

#include "base/types.h"

namespace bocage {

/// Ranges of code points, with both ends included. Saved models depend on them.
using CharacterRange = std::pair<u32, u32>;
std::span<const CharacterRange> break_characters();
std::span<const CharacterRange> lone_characters();

/// Texts, one after another, in the case in which they are to be compared.
struct Texts {
  std::span<const u32> characters;
  std::span<const u64> ends;

  std::span<const u32> operator[](size_t text) const {
    const size_t begin = text == 0 ? 0 : ends[text - 1];
    return characters.subspan(begin, ends[text] - begin);
  }
};

/// The `most` terms that the most texts hold, of those that at least `least_texts` do.
std::vector<std::u32string> common_terms(Texts texts, size_t most, size_t least_texts);

/// Which texts hold which terms, each pair once.
struct Occurrences {
  std::vector<u32> texts;
  std::vector<u32> terms;
};

class Vocabulary {
 public:
  explicit Vocabulary(Texts terms);

  Occurrences find_in(Texts texts) const;

 private:
  std::unordered_map<std::u32string, u32> numbers_;
  size_t size_;
};

}  // namespace bocage
