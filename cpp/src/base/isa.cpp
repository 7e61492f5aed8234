#include "base/isa.h"

#include <algorithm>
#include <cstdlib>

#include "base/errors.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace bocage {
namespace {

Isa best_supported() {
#ifdef __x86_64__
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned a = 0, b = 0, c = 0, d = 0;
  __get_cpuid(1, &a, &b, &c, &d);
  if (!has(c, bit_OSXSAVE | bit_AVX | bit_POPCNT)) return Isa::baseline;
  // The operating system must save the wide registers too.
  unsigned saved = 0;
  __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  b = c = 0;
  __get_cpuid_count(7, 0, &a, &b, &c, &d);
  if (!has(saved, 0x06) || !has(b, bit_AVX2 | bit_BMI | bit_BMI2)) return Isa::baseline;
  const bool wide = has(saved, 0xe6) &&
                    has(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL) &&
                    has(c, bit_AVX512VBMI | bit_AVX512VBMI2);
  return wide ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

Isa requested_cap() {
  const char* name = std::getenv("BOCAGE_ISA");
  if (name == nullptr || *name == '\0') return Isa::avx512;
  for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512}) {
    if (isa_name(isa) == name) return isa;
  }
  reject("BOCAGE_ISA is '", name, "'. Set it to baseline, avx2 or avx512, or unset it.");
}

}  // namespace

Isa active_isa() {
  static const Isa isa = std::min(best_supported(), requested_cap());
  return isa;
}

std::string_view isa_name(Isa isa) {
  constexpr std::string_view kNames[] = {"baseline", "avx2", "avx512"};
  return kNames[static_cast<int>(isa)];
}

}  // namespace bocage
