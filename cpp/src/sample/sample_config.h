// Which rows a boosted tree is fitted on.
#pragma once

#include <optional>

#include "base/types.h"

namespace bocage {

enum class Sampling { uniform, goss, minimal_variance };

struct SampleConfig {
  Sampling method = Sampling::uniform;
  double rate = 1;         // the expected share of rows; for GOSS, of rows drawn at random
  double top_rate = 0.2;   // GOSS keeps this share of rows, those of largest |gradient * hessian|
  size_t period = 1;       // a uniform sample is drawn anew every this many rounds
  size_t first_round = 0;  // earlier rounds use every row

  // Of a uniform sample.
  std::optional<double> positive_rate = {};  // in place of `rate`, for rows whose target is above 0
  bool by_query = false;                     // a query's rows are drawn together
};

}  // namespace bocage
