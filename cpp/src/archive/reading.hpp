#pragma once

#include <algorithm>
#include <span>

#include "archive/container.hpp"
#include "core/errors.hpp"
#include "core/statistics.hpp"

// Reading a model's document, with a message for each way in which it can be wrong.

namespace corrfilt::archive {

inline void check(bool holds, const char* field) {
  require(holds, "it is damaged: its '", field, "' is not valid");
}

/// The enumerator whose place in `names` holds the field's text.
template <class Enum>
Enum named(const Json& object, const char* field, std::span<const std::string_view> names) {
  const auto match = std::ranges::find(names, object.at(field).get<std::string>());
  check(match != names.end(), field);
  return static_cast<Enum>(match - names.begin());
}

template <class Enum>
std::string name_of(Enum value, std::span<const std::string_view> names) {
  return std::string(names[static_cast<std::size_t>(value)]);
}

inline const Json& items(const Json& object, const char* field) {
  check(object.at(field).is_array() && !object.at(field).empty(), field);
  return object.at(field);
}

/// A number from `low` to `high`.
template <class T>
T number(const Json& object, const char* field, double low, double high) {
  const auto value = object.at(field).get<double>();
  check(value >= low && value <= high, field);
  return static_cast<T>(value);
}

inline Image<double> matrix_from(const Json& document, const char* field, Shape shape) {
  Image<double> matrix = image_from_json<double>(document.at(field));
  check(matrix.shape() == shape && matrix.bands() == 1 && magnitude(matrix) < 1e150, field);
  return matrix;
}

inline void require_kind(const Json& document, std::string_view wanted) {
  const auto kind = document.at("kind").get<std::string>();
  require(kind == wanted, "it holds a model of kind '", kind, "', not '", wanted, "'");
}

/// What `interpret` makes of the document in `bytes`. Errors call them `source`.
template <class Interpret>
auto decode(std::string_view bytes, std::string_view source, const Interpret& interpret) {
  try {
    return interpret(unpack(bytes));
  } catch (const Json::exception& error) {
    fail("cannot load ", source, ": it is damaged: ", error.what());
  } catch (const std::invalid_argument& error) {
    fail("cannot load ", source, ": ", error.what());
  }
}

}  // namespace corrfilt::archive
