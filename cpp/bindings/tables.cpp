// The numbers of a table, to and from text. Python converts them several times more slowly.

#include <array>
#include <charconv>
#include <cmath>

#include "bindings.hpp"

namespace corrfilt::python {
namespace {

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

double number_in(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  const char* const first = cell.data();
  const char* const last = first + cell.size();
  double value = NAN;
  return std::from_chars(first, last, value).ptr == last ? value : NAN;
}

/// NaN for each cell that is no number.
py::array_t<double> parse_numbers(const py::list& cells) {
  py::array_t<double> values(std::ssize(cells));
  double* value = values.mutable_data();
  for (const py::handle cell : cells) *value++ = number_in(cell.cast<std::string>());
  return values;
}

}  // namespace

void bind_tables(py::module_& module) {
  module.def("join_rows", join_rows);
  module.def("parse_numbers", parse_numbers);
}

}  // namespace corrfilt::python
