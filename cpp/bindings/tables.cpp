// Translates between arrays and the rows of a table as programs write it. Python decides what a
// table means, and reads those that people have edited.

#include "tables.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <unordered_map>

namespace corrfilt::python {
namespace {

/// Numbers, or else each distinct text once and the index of each row's.
struct Column {
  std::vector<double> numbers;
  std::vector<std::string_view> texts;
  std::unordered_map<std::string_view, Index> places;
  std::vector<Index> indices;

  /// These take a cell, and return where it ends, or null.
  const char* add_number(const char* first, const char* last) {
    const auto [end, error] = std::from_chars(first, last, numbers.emplace_back());
    return error == std::errc{} && std::isfinite(numbers.back()) ? end : nullptr;
  }

  const char* add_text(const char* first, const char* last) {
    const bool is_quoted = first != last && *first == '"';
    if (is_quoted) ++first;
    const char* end = std::find_if(first, last, [&](char c) {
      return c == '"' || c == '\r' || c == '\n' || (c == ',' && !is_quoted);
    });
    if (is_quoted && (end == last || *end != '"')) return nullptr;
    const std::string_view text(first, end);
    if (!indices.empty() && texts[indices.back()] == text) {
      indices.push_back(indices.back());
    } else {
      const auto [entry, is_new] = places.try_emplace(text, std::ssize(texts));
      if (is_new) texts.push_back(text);
      indices.push_back(entry->second);
    }
    return is_quoted ? end + 1 : end;
  }
};

/// The columns of rows that have a cell for each, plain numbers, and no quotes or line ends within
/// a text. Else None.
py::object split_rows(std::string_view rows, const std::vector<bool>& is_numeric) {
  std::vector<Column> columns(is_numeric.size());
  const char* const last = rows.data() + rows.size();
  for (const char* next = rows.data(); next != last;) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      next = is_numeric[i] ? columns[i].add_number(next, last) : columns[i].add_text(next, last);
      if (next == nullptr) return py::none();
      const bool ends_row = i + 1 == columns.size();
      if (ends_row && next != last && *next == '\r') ++next;
      if (ends_row && next == last) break;
      if (next == last || *next != (ends_row ? '\n' : ',')) return py::none();
      ++next;
    }
  }
  py::list arrays;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (is_numeric[i]) {
      arrays.append(to_array(columns[i].numbers));
    } else {
      arrays.append(py::make_tuple(columns[i].texts, to_array(columns[i].indices)));
    }
  }
  return arrays;
}

void append_number(std::string& rows, double value, bool is_score) {
  std::array<char, 320> digits;  // NOLINT(*-member-init): room for the largest double.
  char* const first = digits.data();
  char* const last = first + digits.size();
  // Adding 0 turns -0 into 0.
  const auto written = is_score
                           ? std::to_chars(first, last, value, std::chars_format::fixed, 6)
                           : std::to_chars(first, last, std::nearbyint(100 * value) / 100 + 0.0,
                                           std::chars_format::fixed);
  rows.append(first, written.ptr);
}

/// Each column is a list of its cells' bytes, or an array of numbers. Those are given to six places
/// if they are scores, and else to at most two.
py::bytes join_rows(const std::vector<py::object>& columns, const std::vector<bool>& is_score) {
  using Numbers = py::array_t<double, py::array::forcecast>;
  std::vector<std::optional<Numbers>> numbers;
  for (const py::object& column : columns) {
    if (py::len(column) != py::len(columns[0]))
      throw py::value_error("the columns of a table differ in length");
    numbers.push_back(py::isinstance<py::list>(column) ? std::nullopt
                                                       : std::optional(Numbers(column)));
  }
  std::string rows;
  for (std::size_t row = 0, count = py::len(columns.at(0)); row < count; ++row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (const auto& values = numbers[i]) {
        append_number(rows, values->at(row), is_score.at(i));
      } else {
        rows += std::string_view(py::bytes(py::list(columns[i])[row]));
      }
      rows += i + 1 < columns.size() ? "," : "\r\n";
    }
  }
  return rows;
}

}  // namespace

void bind_tables(py::module_& module) {
  module.def("split_rows", split_rows);
  module.def("join_rows", join_rows);
}

}  // namespace corrfilt::python
