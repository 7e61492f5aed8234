#include "base/errors.h"

#include <charconv>

namespace bocage {

std::string number_text(double value) {
  char text[32];
  return {text, std::to_chars(text, text + sizeof text, value).ptr};
}

}  // namespace bocage
