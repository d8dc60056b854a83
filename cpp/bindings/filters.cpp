#include <pybind11/complex.h>

#include "bindings.hpp"

namespace corrfilt::python {
namespace {

using ShapeArgument = std::optional<std::pair<Index, Index>>;

std::optional<Shape> shape_of(const ShapeArgument& shape) {
  return shape ? std::optional(Shape{shape->first, shape->second}) : std::nullopt;
}

filters::Filter filter_of(const py::array_t<double, py::array::c_style>& array) {
  Image<double> kernel(view_of(array, "kernel").shape());
  std::copy_n(array.data(), kernel.pixels().size(), kernel.pixels().data());
  return filters::Filter(std::move(kernel));
}

template <class Design, class Options>
py::array designed(Design design, const std::vector<py::array>& arrays, const Options& options) {
  load_lapack();
  const std::vector<ImageView> images = views_of(arrays, "an image");
  return to_array(released([&] { return design(images, options).kernel(); }));
}

}  // namespace

void bind_filters(py::module_& module) {
  module.def("mace", [](const std::vector<py::array>& images, std::vector<double> peaks,
                        const ShapeArgument& shape) {
    return designed(filters::mace, images, filters::MaceOptions{std::move(peaks), shape_of(shape)});
  });
  module.def("otsdf",
             [](const std::vector<py::array>& images, std::vector<double> peaks,
                const ShapeArgument& shape, double alpha, const std::optional<py::array>& noise) {
               filters::OtsdfOptions options{std::move(peaks), shape_of(shape), alpha};
               if (noise) options.noise_spectrum = view_of(*noise, "noise_spectrum");
               return designed(filters::otsdf, images, options);
             });
  module.def("filter_spectrum", [](const py::array_t<double, py::array::c_style>& kernel) {
    const auto spectrum = released([filter = filter_of(kernel)] { return filter.spectrum(); });
    return py::array_t<std::complex<double>>({kernel.shape(0), kernel.shape(1)}, spectrum.data());
  });
  module.def("filter_energies", [](const py::array_t<double, py::array::c_style>& kernel,
                                   const std::vector<py::array>& arrays) {
    return released([filter = filter_of(kernel), images = views_of(arrays, "an image")] {
      return filter.energies(images);
    });
  });
}

}  // namespace corrfilt::python
