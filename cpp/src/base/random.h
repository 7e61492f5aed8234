// Random numbers as pure functions of a key, such as (seed, tree, row). No draw depends on an
// earlier one, so no split of the work between threads or ranks can change them.
#pragma once

#include "base/types.h"

namespace bocage {

inline constexpr u64 kGoldenRatio = 0x9e3779b97f4a7c15;

/// The SplitMix64 finaliser: a bijection in which every input bit moves every output bit.
constexpr u64 scramble(u64 bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// A key for an independent stream, named by `parts` under `key`.
template <class... Parts>
constexpr u64 derive_key(u64 key, Parts... parts) {
  ((key = scramble(scramble(key + kGoldenRatio) + static_cast<u64>(parts))), ...);
  return key;
}

/// 32 random bits for one row. Narrow enough for loops over rows to vectorise.
constexpr u32 row_hash(u64 key, u32 row) {
  u32 bits = row * 0x9e3779b1u + static_cast<u32>(key);
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bu + static_cast<u32>(key >> 32);
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35u;
  return bits ^ (bits >> 16);
}

/// A short sequence of draws that belong to one key.
class RandomStream {
 public:
  explicit RandomStream(u64 key) : state_(key) {}

  u64 bits() { return scramble(state_ += kGoldenRatio); }

  /// Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  /// Uniform on 0 .. bound - 1.
  u32 below(u32 bound) { return static_cast<u32>((((bits() >> 32) * bound)) >> 32); }

 private:
  u64 state_;
};

}  // namespace bocage
