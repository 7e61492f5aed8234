#include <doctest/doctest.h>

#include "base/buffer.h"
#include "base/network_sort.h"
#include "base/random.h"

using namespace bocage;

TEST_CASE_TEMPLATE("the sorting network agrees with std::sort at every length", Key, u32, u64) {
  RandomStream random(1);
  for (size_t count = 0; count < 2100; count += 1 + count / 70 * 7) {
    // The second spread gives many ties, and the largest key, which the network pads with.
    for (const u64 spread : {~u64{0}, u64{3}}) {
      Buffer<Key> keys(count);
      for (Key& key : keys.span()) key = Key(~(random.bits() & spread));
      std::vector<Key> expected(keys.data(), keys.data() + count);
      std::sort(expected.begin(), expected.end());
      if constexpr (sizeof(Key) == 4) {
        network_sort_32(keys.span());
      } else {
        network_sort_64(keys.span());
      }
      CHECK(std::ranges::equal(keys.span(), expected));
    }
  }
}
