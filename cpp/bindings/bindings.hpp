#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <algorithm>
#include <corrfilt/correlation.hpp>
#include <corrfilt/image.hpp>
#include <corrfilt/runtime.hpp>

namespace corrfilt::python {

namespace py = pybind11;

/// Many images: one array with the image index first, or an array for each.
using Arrays = std::variant<py::array, std::vector<py::array>>;

void bind_correlation(py::module_& module);
void bind_filters(py::module_& module);
void bind_detector(py::module_& module);
void bind_evaluation(py::module_& module);
void bind_classifier(py::module_& module);
void bind_linalg(py::module_& module);
void bind_eigenfaces(py::module_& module);
void bind_qcf(py::module_& module);
void bind_fields(py::module_& module);
void bind_pulse(py::module_& module);
void bind_windows(py::module_& module);
void bind_tables(py::module_& module);

Mode mode_of(std::string_view name);

PixelType pixel_type(const py::dtype& dtype, const char* name);

/// Views an array of two or three dimensions, which must outlive the view. Errors call it `name`.
ImageView view_of(const py::array& array, const char* name);
std::vector<ImageView> views_of(const std::vector<py::array>& arrays, const char* name);

inline std::vector<ImageView> views_of(const Arrays& arrays, const char* name) {
  const py::array* stack = std::get_if<py::array>(&arrays);
  if (stack == nullptr) return views_of(std::get<1>(arrays), name);
  std::vector<ImageView> views(stack->shape(0), view_of(py::array((*stack)[py::int_(0)]), name));
  const auto* first = static_cast<const std::byte*>(stack->data());
  for (Index i = 0; i < std::ssize(views); ++i) views[i].data = first + i * stack->strides(0);
  return views;
}

using BoxArray = py::array_t<double, py::array::c_style | py::array::forcecast>;
std::vector<Box> boxes_of(const BoxArray& array);

inline Bands bands_of(bool separate) { return separate ? Bands::separate : Bands::luminance; }

/// Hands an image over to NumPy, as (rows, columns), or (rows, columns, bands) if `with_bands`.
template <class T>
py::array_t<T> to_array(Image<T> image, bool with_bands = false) {
  auto owner = std::make_unique<Image<T>>(std::move(image));
  const ImageView view = owner->view();
  const py::capsule base(owner.get(), [](void* held) { delete static_cast<Image<T>*>(held); });
  const T* pixels = owner.release()->pixels().data();
  if (!with_bands) return py::array_t<T>({view.rows, view.columns}, pixels, base);
  return py::array_t<T>({view.rows, view.columns, view.bands},
                        {view.row_stride, view.column_stride, view.band_stride}, pixels, base);
}

template <class T>
py::array_t<T> to_array(const std::vector<T>& values) {
  return py::array_t<T>(std::ssize(values), values.data());
}

/// Runs `work` without the GIL, and lets Ctrl-C end it. The caller's references keep the arrays
/// alive meanwhile; `work` must touch no Python object.
template <class Work>
auto released(const Work& work) {
  const InterruptScope interrupts([] {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
  const py::gil_scoped_release no_gil;
  return work();
}

/// What every trained model has.
template <class Model>
void bind_saving(py::class_<Model>& type) {
  type.def("save", &Model::save, py::call_guard<py::gil_scoped_release>())
      .def_static("load", &Model::load, py::call_guard<py::gil_scoped_release>())
      .def("to_bytes",
           [](const Model& model) { return py::bytes(released([&] { return model.to_bytes(); })); })
      .def_static("from_bytes", &Model::from_bytes)
      .def_readwrite("metadata", &Model::metadata);
}

template <class Model>
void bind_threshold(py::class_<Model>& type) {
  using Limit = std::optional<double>;
  type.def("threshold", [](const Model& model, Limit unknown_rate, Limit false_accept_rate,
                           Limit given) {
    return released([&] { return model.threshold({unknown_rate, false_accept_rate, given}); });
  });
}

/// One field of each of a classifier's results.
template <class Result, class T>
py::array column(const std::vector<Result>& results, T Result::* field) {
  using Element = std::conditional_t<std::is_same_v<T, std::size_t>, Index, T>;
  py::array_t<Element> array(std::ssize(results));
  std::ranges::transform(results, array.mutable_data(),
                         [&](const Result& result) { return static_cast<Element>(result.*field); });
  return array;
}

/// What every recogniser's classify() tells, and then the columns of `more`.
template <class Model, class More>
py::tuple answers(const Model& model, const Arrays& arrays, double threshold, const More& more) {
  const auto results = released([&, images = views_of(arrays, "an image")] {
    return model.classify(images, {.threshold = threshold});
  });
  using Result = typename decltype(results)::value_type;
  py::array_t<double> scores({std::ssize(results), std::ssize(model.classes())});
  for (Index i = 0; i < std::ssize(results); ++i)
    std::ranges::copy(results[i].scores, scores.mutable_data(i));
  return py::make_tuple(column(results, &Result::label), column(results, &Result::known), scores) +
         more(results);
}

}  // namespace corrfilt::python
