// The vocabulary that every other file shares.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace bocage {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using std::size_t;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// The half-open interval [begin, end) of rows, features or bins.
struct Range {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
};

constexpr size_t divide_up(size_t count, size_t step) { return (count + step - 1) / step; }

constexpr size_t round_up(size_t count, size_t step) { return divide_up(count, step) * step; }

/// Part `index` of `count` things cut into `parts` near-equal runs.
constexpr Range share_of(size_t count, size_t index, size_t parts) {
  return {count * index / parts, count * (index + 1) / parts};
}

/// A view of equally long arrays, one for each output: `planes[output][row]`.
template <class T>
struct Planes {
  T* data = nullptr;
  size_t stride = 0;

  T* operator[](size_t plane) const { return data + plane * stride; }

  operator Planes<const T>() const { return {data, stride}; }
};

}  // namespace bocage
