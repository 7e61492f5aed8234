// Seeded tables with every kind of column that the engine stores in its own way.
#pragma once

#include "base/buffer.h"
#include "base/random.h"
#include "base/table.h"
#include "stats/row_gradients.h"

namespace bocage {

struct RandomTable {
  static constexpr size_t kPlainFeatures = 8;

  /// `rare_features` are mostly zero. Enough of them are stored as sparse; a few are packed.
  RandomTable(size_t rows, size_t rare_features, u64 seed)
      : features(kPlainFeatures + rare_features),
        categories(features),
        gradients(rows),
        hessians(rows) {
    categories[6] = 3;
    categories[7] = 300;
    RandomStream random(seed);
    for (size_t row = 0; row < rows; ++row) {
      const u32 hot = random.below(2);
      const double plain[kPlainFeatures] = {random.uniform(),
                                            double(random.below(20)) - 5,
                                            random.below(4) == 0 ? kMissing : random.below(40),
                                            double(hot),
                                            double(1 - hot),
                                            7,
                                            double(random.below(3)),
                                            double(random.below(301)) - 1};
      cells.insert(cells.end(), plain, plain + kPlainFeatures);
      double signal =
          plain[0] + (plain[1] > 3) * plain[3] + (plain[2] != plain[2]) + (plain[6] == 1);
      for (size_t k = 0; k < rare_features; ++k) {
        cells.push_back(random.below(50) == 0 ? 1.0 + random.below(30) : 0);
        signal += k % 8 == 0 ? cells.back() / 8 : 0;
      }
      gradients[row] = float((signal - 1.5 + random.uniform()) / 32);
      hessians[row] = float(0.25 + random.uniform() / 2);
    }
    table = Table::of_rows(cells, features);
  }

  RowGradients row_gradients() const {
    return {table.rows, {0, table.rows}, {gradients.data(), 1, 1}, {hessians.data(), 1, 1}, {}, 5};
  }

  size_t features;
  std::vector<u32> categories;
  std::vector<double> cells;
  Buffer<float> gradients;
  Buffer<float> hessians;
  Table table;
};

}  // namespace bocage
