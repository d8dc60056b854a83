#include <corrfilt/fields.hpp>

#include "bindings.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::python {
namespace {

using namespace fields;
using Numbers = py::array_t<double, py::array::c_style | py::array::forcecast>;

ArrayView samples_of(const py::array& array) {
  ArrayView view;
  view.data = array.data();
  view.type = pixel_type(array.dtype(), "data");
  view.shape.assign(array.shape(), array.shape() + array.ndim());
  view.strides.assign(array.strides(), array.strides() + array.ndim());
  view.byte_swapped = array.dtype().byteorder() == '>';
  return view;
}

template <Real T>
py::array handed_over(Array<T> array) {
  auto owner = std::make_unique<Array<T>>(std::move(array));
  const py::capsule base(owner.get(), [](void* held) { delete static_cast<Array<T>*>(held); });
  const Array<T>* held = owner.release();
  return py::array_t<T>(held->shape, held->values.data(), base);
}

/// Calls work.operator()<T>() with the type that such data is computed in.
template <class Work>
auto in_precision(const ArrayView& data, const Work& work) {
  return fits_float(data.type) ? work.template operator()<float>()
                               : work.template operator()<double>();
}

ARField make_field(const std::vector<std::pair<double, Index>>& roots, double mean, double variance,
                   double noise_variance) {
  std::vector<Axis> axes(roots.size());
  for (std::size_t k = 0; k < axes.size(); ++k) axes[k] = {roots[k].first, roots[k].second};
  return ARField(std::move(axes), {mean, variance, noise_variance});
}

py::list axes_of(const ARField& field) {
  py::list axes;
  for (const Axis& axis : field.axes()) axes.append(py::make_tuple(axis.rho, axis.multiplicity));
  return axes;
}

py::tuple moments_of(const ARField& field) {
  const auto [mean, variance, noise_variance] = field.moments();
  return py::make_tuple(mean, variance, noise_variance);
}

py::array correlations(const ARField& field, const Numbers& lags) {
  const std::span values(lags.data(), lags.size());
  return to_array(released([&] { return field.correlations(values); }));
}

py::tuple denoise_array(const py::array& data, std::vector<double> noise_variance,
                        std::optional<Index> channel_axis, Extents multiplicity,
                        std::optional<double> no_data, bool adaptive) {
  const ArrayView view = samples_of(data);
  const DenoiseOptions options = {std::move(noise_variance), channel_axis, std::move(multiplicity),
                                  no_data, adaptive};
  return in_precision(view, [&]<class T>() -> py::tuple {
    Denoised<T> result = released([&] { return denoise<T>(view, options); });
    return py::make_tuple(handed_over(std::move(result.data)), result.fields,
                          to_array(result.noise_variance), to_array(result.error_variance));
  });
}

}  // namespace

void bind_fields(py::module_& module) {
  py::class_<ARField>(module, "ARField")
      .def(py::init(&make_field))
      .def_property_readonly("axes", axes_of)
      .def_property_readonly("moments", moments_of)
      .def_static(
          "from_intervals",
          [](const std::vector<double>& intervals, const Extents& multiplicity, double level) {
            return ARField::from_intervals(intervals, multiplicity, level);
          })
      .def("intervals", &ARField::intervals)
      .def("snr", &ARField::snr)
      .def("beta", &ARField::beta)
      .def("log_beta", &ARField::log_beta)
      .def("correlation", correlations)
      .def("spectrum",
           [](const ARField& field, const Extents& shape, bool with_noise) {
             return handed_over(released([&] { return field.spectrum(shape, with_noise); }));
           })
      .def("simulate",
           [](const ARField& field, const Extents& shape, std::uint64_t seed) {
             return handed_over(released([&] { return field.simulate(shape, seed); }));
           })
      .def("wiener_error",
           [](const ARField& field, const Numbers& snr) {
             const std::span ratios(snr.data(), snr.size());
             return to_array(released([&] { return field.wiener_error(ratios); }));
           })
      .def("wiener_weights",
           [](const ARField& field, double snr, const Extents& radius) {
             return handed_over(released([&] { return field.wiener_weights(snr, radius); }));
           })
      .def("wiener_filter", [](const ARField& field, const py::array& data, double snr) {
        const ArrayView view = samples_of(data);
        return in_precision(view, [&]<class T>() {
          return handed_over(released([&] { return field.wiener_filter<T>(view, snr); }));
        });
      });
  module.def("fit_field", [](const py::array& data, std::optional<double> noise_variance,
                             const Extents& multiplicity, std::optional<double> no_data) {
    return released([&, view = samples_of(data)] {
      return fit(view, {noise_variance, multiplicity, no_data});
    });
  });
  module.def("denoise", denoise_array);
}

}  // namespace corrfilt::python
