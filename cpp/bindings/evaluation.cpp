#include <pybind11/native_enum.h>

#include <corrfilt/evaluation.hpp>

#include "bindings.hpp"

namespace corrfilt::python {
namespace {

/// From rows of x, y, width, height, score and angle.
std::vector<GroupedBox> grouped(const py::array_t<Index>& groups, const BoxArray& rows) {
  std::vector<GroupedBox> all;
  for (Index i = 0; i < groups.size(); ++i) {
    const auto at = [&](int column) { return rows.at(i, column); };
    all.push_back({groups.at(i), {at(0), at(1), at(2), at(3)}, at(4), at(5)});
  }
  return all;
}

py::tuple evaluate_boxes(const py::array_t<Index>& found_groups, const BoxArray& found,
                         const py::array_t<Index>& true_groups, const BoxArray& truth, HitRule rule,
                         double min_overlap) {
  const Evaluation result =
      evaluate(grouped(found_groups, found), grouped(true_groups, truth), {rule, min_overlap});
  py::array_t<double> curve({std::ssize(result.curve), Index{3}});
  for (Index i = 0; i < std::ssize(result.curve); ++i) {
    const auto& [score, precision, recall] = result.curve[i];
    std::ranges::copy(std::array{score, precision, recall}, curve.mutable_data(i));
  }
  return py::make_tuple(result.average_precision, result.precision, result.recall, result.f1,
                        result.hits, result.false_alarms, result.misses, curve);
}

}  // namespace

void bind_evaluation(py::module_& module) {
  py::native_enum<HitRule>(module, "HitRule", "enum.Enum")
      .value("overlap", HitRule::overlap)
      .value("centre", HitRule::centre)
      .finalize();
  module.def("evaluate", evaluate_boxes);
}

}  // namespace corrfilt::python
