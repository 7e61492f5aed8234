// Two kinds of failure: the caller's (a ValueError in Python) and ours (a RuntimeError).
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace bocage {

struct InvalidInput : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// The shortest text that reads back as `value`, in every locale.
std::string number_text(double value);

template <class Part>
std::string message_part(const Part& part) {
  if constexpr (std::is_integral_v<Part>) {
    return std::to_string(part);
  } else if constexpr (std::is_floating_point_v<Part>) {
    return number_text(part);
  } else {
    return std::string(part);
  }
}

/// Refuses the caller's input. Name the thing, its value and the way out.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void reject(const Parts&... parts) {
  std::string message;
  ((message += message_part(parts)), ...);
  throw InvalidInput(message);
}

/// States an invariant of the engine. No input should be able to break it.
inline void ensure(bool holds, const char* what) {
  if (!holds) throw std::logic_error(std::string("Internal error in bocage: ") + what);
}

}  // namespace bocage
