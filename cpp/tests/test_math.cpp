#include <doctest/doctest.h>

#include "base/math.h"
#include "base/random.h"

using namespace bocage;

namespace {

/// The largest gap, in representable numbers, between two functions over random arguments.
template <class Argument, class Ours, class Reference>
i64 largest_gap(Argument argument, Ours ours, Reference reference) {
  RandomStream random(1);
  i64 largest = 0;
  for (int i = 0; i < 100'000; ++i) {
    const double x = argument(random.uniform());
    largest = std::max(largest, std::abs(math::order_key(ours(x)) - math::order_key(reference(x))));
  }
  return largest;
}

}  // namespace

TEST_CASE("exp and log agree with the C library over their whole range") {
  const auto exp = [](double x) { return math::exp(x); };
  const auto log = [](double x) { return math::log(x); };
  const auto c_exp = [](double x) { return std::exp(x); };
  const auto c_log = [](double x) { return std::log(x); };
  CHECK(largest_gap([](double u) { return 1470 * u - 750; }, exp, c_exp) <= 2);
  CHECK(largest_gap([](double u) { return 2 * u - 1; }, exp, c_exp) <= 2);
  CHECK(largest_gap([](double u) { return std::exp(1450 * u - 742); }, log, c_log) <= 2);
  CHECK(largest_gap([](double u) { return 0.5 + u; }, log, c_log) <= 2);
  CHECK(largest_gap([](double u) { return std::exp(-60 * u); },
                    [](double x) { return math::log1p(x); },
                    [](double x) { return std::log1p(x); }) <= 3);
}

TEST_CASE("exp and log keep their special values") {
  CHECK(math::exp(0) == 1);
  CHECK(math::exp(-kInfinity) == 0);
  CHECK(math::exp(kInfinity) == kInfinity);
  CHECK(std::isnan(math::exp(kMissing)));
  CHECK(math::exp2(40) == 0x1p40);
  CHECK(math::log(1) == 0);
  CHECK(math::log(0) == -kInfinity);
  CHECK(math::log(kInfinity) == kInfinity);
  CHECK(std::isnan(math::log(-1)));
  CHECK(std::isnan(math::log(kMissing)));
  CHECK(math::logistic(-1000) == 0);
  CHECK(math::softplus(1000) == 1000);
}
