#include <corrfilt/classifier.hpp>

#include "bindings.hpp"

namespace corrfilt::python {
namespace {

using Number = std::optional<double>;
using Count = std::optional<Index>;

py::dict described(const ClassifierOptions& options) {
  using namespace py::literals;
  return py::dict("features"_a = py::cast(options.features).attr("name"), "cell"_a = options.cell,
                  "alpha"_a = options.alpha, "clusters"_a = options.clusters,
                  "turn"_a = options.turn, "remove_common"_a = options.remove_common,
                  "color"_a = options.color);
}

py::tuple classify(const FilterClassifier& classifier, const Arrays& arrays, double threshold) {
  return answers(classifier, arrays, threshold, [](const std::vector<Classification>& results) {
    py::array_t<double> shifts({std::ssize(results), Index{2}});
    for (Index i = 0; i < std::ssize(results); ++i) {
      shifts.mutable_at(i, 0) = results[i].shift.rows;
      shifts.mutable_at(i, 1) = results[i].shift.columns;
    }
    return py::make_tuple(shifts);
  });
}

}  // namespace

void bind_classifier(py::module_& module) {
  py::class_<FilterClassifier> type(module, "FilterClassifier");
  bind_saving(type);
  bind_threshold(type);
  type.def(py::init([](Features features, Count cell, Number alpha, Count clusters, Number turn,
                       std::optional<bool> remove_common, bool color) {
        return FilterClassifier({features, cell, alpha, clusters, turn, remove_common, color});
      }))
      .def("fit",
           [](FilterClassifier& classifier, const Arrays& arrays,
              const std::vector<std::string>& labels) {
             released(
                 [&, images = views_of(arrays, "an image")] { classifier.fit(images, labels); });
           })
      .def("classify", classify)
      .def("verify",
           [](const FilterClassifier& classifier, const Arrays& arrays,
              const std::vector<std::size_t>& claims, double rate) {
             return released([&, images = views_of(arrays, "an image")] {
               return classifier.verify(images, claims, rate);
             });
           })
      .def("prefiltered",
           [](const FilterClassifier& classifier, const py::array& image) {
             return to_array(classifier.prefiltered(view_of(image, "image")), true);
           })
      .def("filters",
           [](const FilterClassifier& classifier) {
             py::list filters;
             for (const auto& [label, offset, kernel] : classifier.filters())
               filters.append(py::make_tuple(label, offset, to_array(kernel, true)));
             return filters;
           })
      .def("options", [](const FilterClassifier& self) { return described(self.options()); })
      .def("settings", [](const FilterClassifier& self) { return described(self.settings()); })
      .def("classes", &FilterClassifier::classes)
      .def("size",
           [](const FilterClassifier& self) {
             return py::make_tuple(self.size().rows, self.size().columns);
           })
      .def("validation_accuracy", &FilterClassifier::validation_accuracy);
}

}  // namespace corrfilt::python
