#include <pybind11/native_enum.h>

#include <corrfilt/features.hpp>
#include <corrfilt/pulse.hpp>

#include "bindings.hpp"
#include "image/row_reader.hpp"
#include "pulse/network.hpp"

namespace corrfilt::python {
namespace {

using Parts = std::pair<Index, Index>;
using Limits = std::pair<double, double>;

void bind_network(py::module_& module) {
  py::native_enum<pulse::Model>(module, "PulseModel", "enum.Enum")
      .value("scm", pulse::Model::scm)
      .value("icm", pulse::Model::icm)
      .value("pcnn", pulse::Model::pcnn)
      .finalize();
  py::class_<pulse::Network> network(module, "PulseNetwork");
  network.def(py::init<pulse::Model>())
      .def_readonly("model", &pulse::Network::model)
      .def_property(
          "kernel", [](const pulse::Network& own) { return to_array(own.kernel); },
          [](pulse::Network& own, const py::array& array) {
            const ImageView kernel = view_of(array, "kernel");
            require_pixels(kernel, "kernel");
            own.kernel = RowReader<double>(kernel, Bands::separate).copy();
          });
  for (const auto& [name, field] : pulse::constant_fields) network.def_readwrite(name, field);

  py::class_<pulse::Options>(module, "PulseOptions")
      .def(py::init([](const pulse::Network& own, Index steps, std::optional<Limits> limits) {
        pulse::Options options{own, steps};
        if (limits) options.data_range = {limits->first, limits->second};
        return options;
      }))
      .def_readonly("network", &pulse::Options::network)
      .def_readonly("steps", &pulse::Options::steps)
      .def_property_readonly("data_range", [](const pulse::Options& own) -> std::optional<Limits> {
        if (!own.data_range) return std::nullopt;
        return Limits{own.data_range->low, own.data_range->high};
      });
}

/// Runs work(view) without the GIL.
template <class Work>
auto on_image(const py::array& array, const Work& work) {
  return released([&, image = view_of(array, "image")] { return work(image); });
}

void bind_functions(py::module_& module) {
  using pulse::Options;
  py::native_enum<pulse::Kind>(module, "SignatureKind", "enum.Enum")
      .value("time", pulse::Kind::time)
      .value("entropy", pulse::Kind::entropy)
      .value("deviation", pulse::Kind::deviation)
      .finalize();
  module.def("pulse_images", [](const py::array& array, const Options& options) {
    return to_array(on_image(array, [&](auto image) { return pulse::images(image, options); }),
                    true);
  });
  module.def("first_firing", [](const py::array& array, const Options& options) {
    return to_array(
        on_image(array, [&](auto image) { return pulse::first_firing(image, options); }));
  });
  module.def("signature",
             [](const py::array& array, pulse::Kind kind, const Options& options, Parts grid) {
               return to_array(on_image(array, [&](auto image) {
                 return pulse::signature(image, kind, options, {grid.first, grid.second});
               }));
             });
  module.def("signatures",
             [](const Arrays& arrays, pulse::Kind kind, const Options& options, Parts grid) {
               return to_array(released([&, images = views_of(arrays, "an image")] {
                 return pulse::signatures(images, kind, options, {grid.first, grid.second});
               }));
             });
  module.def("salient_points", [](const py::array& array, std::optional<Index> most, double scale,
                                  const Options& options) {
    const std::vector<Peak> points = on_image(
        array, [&](auto image) { return pulse::salient_points(image, {most, scale}, options); });
    return py::make_tuple(column(points, &Peak::row), column(points, &Peak::column),
                          column(points, &Peak::value));
  });
  module.def("pulse_features", [](const py::array& array, Index cell, bool separate) {
    return to_array(
        on_image(array,
                 [&](auto image) { return pulse_features(image, cell, bands_of(separate)); }),
        true);
  });
}

py::tuple classify(const PulseSignature& model, const Arrays& arrays, double threshold) {
  return answers(model, arrays, threshold, [](const std::vector<SignatureMatch>& matches) {
    return py::make_tuple(column(matches, &SignatureMatch::nearest),
                          column(matches, &SignatureMatch::distance));
  });
}

void bind_model(py::module_& module) {
  py::class_<PulseSignature> type(module, "PulseSignature");
  bind_saving(type);
  bind_threshold(type);
  type.def(py::init([](pulse::Kind kind, const pulse::Options& pulses, Parts grid) {
        return PulseSignature({kind, pulses, {grid.first, grid.second}});
      }))
      .def("fit",
           [](PulseSignature& model, const Arrays& arrays, const std::vector<std::string>& labels) {
             released([&, images = views_of(arrays, "an image")] { model.fit(images, labels); });
           })
      .def("transform",
           [](const PulseSignature& model, const Arrays& arrays) {
             return to_array(released(
                 [&, images = views_of(arrays, "an image")] { return model.transform(images); }));
           })
      .def("classify", classify)
      .def("options",
           [](const PulseSignature& model) {
             const auto [kind, pulses, grid] = model.options();
             return std::tuple(kind, pulses, Parts{grid.rows, grid.columns});
           })
      .def("data_range",
           [](const PulseSignature& model) {
             return Limits{model.data_range().low, model.data_range().high};
           })
      .def("classes", &PulseSignature::classes)
      .def("enrolled", [](const PulseSignature& model) { return to_array(model.enrolled()); })
      .def("signatures", [](const PulseSignature& model) { return to_array(model.signatures()); })
      .def("validation_accuracy", &PulseSignature::validation_accuracy);
}

}  // namespace

void bind_pulse(py::module_& module) {
  bind_network(module);
  bind_functions(module);
  bind_model(module);
}

}  // namespace corrfilt::python
