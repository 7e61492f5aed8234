// Runs a MaskProgram. Row r of a block is bit r / 64 of byte r % 64 of a mask. In that layout, the
// same transpose of bits turns a byte for each row into eight masks, and eight masks into bytes.
#include "base/permute.h"
#include "predict/mask_program.h"

BOCAGE_SIMD_BEGIN

namespace {

using Bits = Vector<u64>;
constexpr size_t kMaskBytes = kMaskRows / 8;
constexpr size_t kParts = kMaskBytes / kVectorBytes;

struct alignas(kMaskBytes) Mask {
  Bits parts[kParts];
};

/// Eight masks, or a byte for each row.
struct Octet {
  Mask masks[8];

  u8* bytes() { return reinterpret_cast<u8*>(masks); }
};

template <size_t Distance>
[[gnu::always_inline]] inline void swap_bits(Bits* eight, u64 low_bits) {
  for (size_t k = 0; k < 8; ++k) {
    if (k & Distance) continue;
    const Bits a = eight[k], b = eight[k + Distance];
    eight[k] = (a & low_bits) | ((b << Distance) & ~low_bits);
    eight[k + Distance] = ((a >> Distance) & low_bits) | (b & ~low_bits);
  }
}

/// In every byte, bit j of mask k changes places with bit k of mask j.
void transpose(Octet& octet) {
  for (size_t part = 0; part < kParts; ++part) {
    Bits eight[8];
    for (size_t k = 0; k < 8; ++k) eight[k] = octet.masks[k].parts[part];
    swap_bits<1>(eight, 0x5555555555555555);
    swap_bits<2>(eight, 0x3333333333333333);
    swap_bits<4>(eight, 0x0f0f0f0f0f0f0f0f);
    for (size_t k = 0; k < 8; ++k) octet.masks[k].parts[part] = eight[k];
  }
}

/// above[t] becomes the rows whose bin exceeds t, for t up to `last`. The comparison is built up
/// from the lowest bit, and each bit doubles the number of thresholds.
void compare_bins(const Octet& bin_bits, size_t last, Mask* above) {
  above[0] = {};
  for (size_t bit = 0, known = 1; known <= last + 1; ++bit, known *= 2) {
    const Mask set = bin_bits.masks[bit];
    for (size_t t = 0; t < known; ++t) {
      for (size_t part = 0; part < kParts; ++part) {
        const Bits lower = above[t].parts[part];
        if (t + known <= last) above[t + known].parts[part] = lower & set.parts[part];
        above[t].parts[part] = lower | set.parts[part];
      }
    }
  }
}

void replay(std::span<const MaskStep> steps, const Mask* masks, Mask* leaves) {
  for (Bits& part : leaves[0].parts) part = ~Bits{};
  Mask* created = leaves + 1;
  for (const MaskStep step : steps) {
    for (size_t part = 0; part < kParts; ++part) {
      const Bits rows = leaves[step.leaf].parts[part];
      const Bits moved = rows & masks[step.right].parts[part] & ~masks[step.except].parts[part];
      leaves[step.leaf].parts[part] = rows ^ moved;
      created->parts[part] = moved;
    }
    ++created;
  }
}

/// Finds the lowest three bits of each row's leaf number, and merges the leaves in eights.
void fold_leaves(Mask* leaves, size_t count, Mask* number_bits) {
  for (size_t k = count; k % 8 != 0; ++k) leaves[k] = {};
  for (size_t part = 0; part < kParts; ++part) {
    Bits ones{}, twos{}, fours{};
    for (size_t first = 0; first < count; first += 8) {
      Bits in[8];
      for (size_t k = 0; k < 8; ++k) in[k] = leaves[first + k].parts[part];
      const Bits upper = in[4] | in[5] | in[6] | in[7];
      ones |= in[1] | in[3] | in[5] | in[7];
      twos |= in[2] | in[3] | in[6] | in[7];
      fours |= upper;
      leaves[first / 8].parts[part] = in[0] | in[1] | in[2] | in[3] | upper;
    }
    number_bits[0].parts[part] = ones;
    number_bits[1].parts[part] = twos;
    number_bits[2].parts[part] = fours;
  }
}

template <class Number>
void add_by_loads(const double* values, const Number* leaves, Range rows, double* scores) {
  size_t i = rows.begin;
#pragma GCC unroll 4
  for (; i + 2 <= rows.end; i += 2) {
    const Vector<double, 2> pair{values[leaves[i]], values[leaves[i + 1]]};
    store(scores + i, load<double, 2>(scores + i) + pair);
  }
  if (i < rows.end) scores[i] += values[leaves[i]];
}

#if BOCAGE_VECTOR_BYTES == 64
template <size_t Entries>
size_t add_by_permutes(const double* values, const u8* leaves, size_t rows, double* scores) {
  alignas(64) double table[Entries];
  std::memcpy(table, values, sizeof table);
  size_t i = 0;
#pragma GCC unroll 2
  for (; i + 8 <= rows; i += 8) {
    const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(leaves + i));
    const auto index = Vector<i64>(_mm512_maskz_cvtepu8_epi64(0xff, bytes));
    store(scores + i, load(scores + i) + permute<Entries>(table, index));
  }
  return i;
}
#endif

void add_values(std::span<const double> values, const u8* leaves, size_t rows, double* scores) {
  size_t done = 0;
#if BOCAGE_VECTOR_BYTES == 64
  if (values.size() <= 64) {
    const auto add = values.size() <= 16   ? add_by_permutes<16>
                     : values.size() <= 32 ? add_by_permutes<32>
                                           : add_by_permutes<64>;
    done = add(values.data(), leaves, rows, scores);
  }
#endif
  add_by_loads(values.data(), leaves, {done, rows}, scores);
}

template <class Real>
class MaskScorer final : public Scorer {
 public:
  MaskScorer(const Ensemble& ensemble, const ModelInputs& inputs, const MaskProgram& program,
             const Table& table)
      : ensemble_(ensemble),
        inputs_(inputs),
        program_(program),
        reader_(inputs, table, std::min(table.rows, kMaskRows)),
        masks_(program.masks),
        work_(program.work_masks) {}

  void add_trees(Range rows, Range trees, Planes<double> scores) override {
    answer_tests(rows);
    for (size_t t = trees.begin; t < trees.end; ++t) {
      const MaskTree& laid = program_.trees[t];
      const Tree& tree = ensemble_.trees[t];
      number_leaves(laid);
      for (size_t k = 0; k < tree.width; ++k) {
        const double* values = &program_.values[laid.first_value + k * laid.leaves];
        double* score = scores[tree.first_output + k];
        if (laid.leaves <= 256) {
          add_values({values, laid.leaves}, numbers_[0].bytes(), rows.size(), score);
        } else {
          add_by_loads(values, long_numbers_, {0, rows.size()}, score);
        }
      }
    }
  }

  void find_leaves(Range rows, Range trees, Planes<i32> leaves) override {
    answer_tests(rows);
    for (size_t t = trees.begin; t < trees.end; ++t) {
      const MaskTree& laid = program_.trees[t];
      number_leaves(laid);
      for (size_t i = 0; i < rows.size(); ++i) {
        const size_t leaf = laid.leaves <= 256 ? numbers_[0].bytes()[i] : long_numbers_[i];
        leaves[i][t - trees.begin] = program_.nodes[laid.first_leaf + leaf];
      }
    }
  }

 private:
  void answer_tests(Range rows) {
    reader_.read(rows, [&](size_t input, const InputBlock<Real>& column) {
      const InputTests& tests = program_.tests[input];
      if (inputs_.is_categorical(input)) answer(tests.categories, column, rows.size());
      for (const NumberTests& numbers : tests.numbers) answer(numbers, column, rows.size());
    });
  }

  void answer(const NumberTests& tests, const InputBlock<Real>& column, size_t rows) {
    Octet& bins = numbers_[0];
    u8 entries[kMaskRows + 1];
    u8* found = column.entry_rows ? entries : bins.bytes();
    if constexpr (sizeof(Real) == 4) {
      floats_to_bytes(tests.search, column.values, found);
    } else {
      doubles_to_bytes(tests.search, column.values, found);
    }
    if (column.entry_rows) column.spread(entries, rows, bins.bytes());
    transpose(bins);
    compare_bins(bins, tests.count, &masks_[tests.first_mask]);
  }

  void answer(const CategoryTests& tests, const InputBlock<Real>& column, size_t rows) {
    u32 entries[kMaskRows + 1], slots[kMaskRows];
    u32* found = column.entry_rows ? entries : slots;
    const Real last_code = Real(tests.slot_of_code.size() - 1);
    for (size_t k = 0; k < column.values.size(); ++k) {
      const Real value = column.values[k];
      const u32 slot = tests.slot_of_code[i32(value >= 0 ? std::min(value, last_code) : 0)];
      found[k] = value >= 0 ? slot : CategoryTests::kMissingSlot;
    }
    if (column.entry_rows) column.spread(entries, rows, slots);

    u8* bytes = reinterpret_cast<u8*>(work_.data());
    std::memset(bytes, 0, tests.slots * kMaskBytes);
    for (size_t i = 0; i < rows; ++i) bytes[slots[i] * kMaskBytes + i % 64] |= u8(1 << i / 64);

    Mask* right = &masks_[tests.first_mask];
    for (size_t set = 0; set + 1 < tests.set_starts.size(); ++set, ++right) {
      Mask left{};
      for (size_t k = tests.set_starts[set]; k < tests.set_starts[set + 1]; ++k) {
        const Mask& members = work_[tests.set_slots[k]];
        for (size_t part = 0; part < kParts; ++part) left.parts[part] |= members.parts[part];
      }
      for (size_t part = 0; part < kParts; ++part) right->parts[part] = ~left.parts[part];
    }
    *right = work_[CategoryTests::kMissingSlot];
  }

  /// Leaves each row's leaf number in numbers_[0] or, past 256 leaves, in long_numbers_.
  void number_leaves(const MaskTree& tree) {
    replay({&program_.steps[tree.first_leaf], tree.leaves - 1}, masks_.data(), work_.data());
    Mask bits[16];
    size_t known = 0;
    for (size_t count = tree.leaves; count > 1; count = divide_up(count, 8), known += 3) {
      fold_leaves(work_.data(), count, bits + known);
    }
    for (size_t byte = 0; byte < (tree.leaves <= 256 ? 1 : 2); ++byte) {
      for (size_t k = 0; k < 8; ++k) {
        numbers_[byte].masks[k] = 8 * byte + k < known ? bits[8 * byte + k] : Mask{};
      }
      transpose(numbers_[byte]);
    }
    if (tree.leaves <= 256) return;
    for (size_t i = 0; i < kMaskRows; ++i) {
      long_numbers_[i] = u16(numbers_[0].bytes()[i] | numbers_[1].bytes()[i] << 8);
    }
  }

  const Ensemble& ensemble_;
  const ModelInputs& inputs_;
  const MaskProgram& program_;
  InputReader<Real> reader_;
  Buffer<Mask> masks_;
  Buffer<Mask> work_;  // the rows of each category, and later of each leaf
  Octet numbers_[2] = {};
  u16 long_numbers_[kMaskRows] = {};
};

}  // namespace

std::unique_ptr<Scorer> make_mask_scorer(const Ensemble& ensemble, const ModelInputs& inputs,
                                         const MaskProgram& program, const Table& table) {
  Scorer* scorer = nullptr;
  if (inputs.fit_float(table)) {
    scorer = new MaskScorer<float>(ensemble, inputs, program, table);
  } else {
    scorer = new MaskScorer<double>(ensemble, inputs, program, table);
  }
  return std::unique_ptr<Scorer>(scorer);
}

BOCAGE_SIMD_END
