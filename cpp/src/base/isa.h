// Choosing an instruction set at run time.
//
// A kernel is declared with BOCAGE_KERNEL in an ordinary header and defined once in a *.simd.cpp
// file, which the build compiles for each instruction set (see base/simd.h). Calling the declared
// name runs the best version for this processor. Every version must give the same bits.
#pragma once

#include <string_view>
#include <utility>

namespace bocage {

/// `baseline` is SSE2 on x86-64 and NEON on Arm.
enum class Isa { baseline, avx2, avx512 };

/// The best set that the processor has, capped by the BOCAGE_ISA environment variable.
Isa active_isa();

/// A size that pays with AVX-512, halved for each halving of the register.
inline std::size_t scaled_to_register(std::size_t size) {
  return size >> (int(Isa::avx512) - int(active_isa()));
}

std::string_view isa_name(Isa isa);

template <class Function>
struct Kernel;

template <class Result, class... Arguments>
struct Kernel<Result(Arguments...)> {
  Result (*versions[3])(Arguments...);

  Result operator()(Arguments... arguments) const {
    return versions[static_cast<int>(active_isa())](std::forward<Arguments>(arguments)...);
  }
};

}  // namespace bocage

// clang-format off
#define BOCAGE_KERNEL(Result, name, parameters)      \
  namespace baseline { Result name parameters; }     \
  namespace avx2 { Result name parameters; }         \
  namespace avx512 { Result name parameters; }       \
  inline constexpr Kernel<Result parameters> name{{baseline::name, avx2::name, avx512::name}}
// clang-format on
