#pragma once

#include <corrfilt/image.hpp>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace corrfilt {

inline std::ostream& operator<<(std::ostream& stream, Shape shape) {
  return stream << shape.rows << " x " << shape.columns;
}

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn, gnu::cold]] void fail(const Parts&... parts) {
  throw std::invalid_argument(text(parts...));
}

/// Fails unless `condition` holds. Write it so that NaN makes it false.
template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) fail(message...);
}

}  // namespace corrfilt
