#include <corrfilt/eigenfaces.hpp>

#include "bindings.hpp"

namespace corrfilt::python {
namespace {

using Names = std::vector<std::string>;

/// Runs work(views) without the GIL.
template <class Work>
auto on_images(const Arrays& arrays, const Work& work) {
  return released([&, images = views_of(arrays, "an image")] { return work(images); });
}

/// Read-only, and keeps its model alive.
py::array shared_array(const Eigenfaces& model, const Image<double>& image) {
  py::array_t<double> array({image.rows(), image.columns()}, image.row(0),
                            py::cast(model, py::return_value_policy::copy));
  array.attr("flags").attr("writeable") = false;
  return array;
}

py::tuple classify(const Eigenfaces& model, const Arrays& arrays, double threshold) {
  return answers(model, arrays, threshold, [](const std::vector<Recognition>& results) {
    return py::make_tuple(column(results, &Recognition::nearest),
                          column(results, &Recognition::distance),
                          column(results, &Recognition::face_space_distance));
  });
}

}  // namespace

void bind_eigenfaces(py::module_& module) {
  py::class_<Eigenfaces> type(module, "Eigenfaces");
  bind_saving(type);
  bind_threshold(type);
  type.def(py::init([](Index count, std::optional<double> share, bool normalize, bool color) {
        return Eigenfaces({count, share, normalize, color});
      }))
      .def("fit",
           [](Eigenfaces& model, const Arrays& arrays, const Names& labels) {
             on_images(arrays, [&](const auto& images) { model.fit(images, labels); });
           })
      .def("with_enrolled",
           [](const Eigenfaces& model, const Arrays& arrays, const Names& labels) {
             return on_images(arrays, [&](const auto& images) {
               return Eigenfaces(model).enroll(images, labels);
             });
           })
      .def("transform",
           [](const Eigenfaces& model, const Arrays& arrays) {
             return to_array(
                 on_images(arrays, [&](const auto& all) { return model.transform(all); }));
           })
      .def("reconstruct",
           [](const Eigenfaces& model, const Arrays& arrays) {
             return to_array(
                 on_images(arrays, [&](const auto& all) { return model.reconstruct(all); }));
           })
      .def("face_space_distance",
           [](const Eigenfaces& model, const Arrays& arrays) {
             return to_array(on_images(
                 arrays, [&](const auto& all) { return model.face_space_distance(all); }));
           })
      .def("inverse_transform",
           [](const Eigenfaces& model, const py::array& weights) {
             return to_array(released([&, view = view_of(weights, "weights")] {
               return model.inverse_transform(view);
             }));
           })
      .def("classify", classify)
      .def("options",
           [](const Eigenfaces& model) {
             const auto& [count, share, normalize, color] = model.options();
             return py::make_tuple(count, share, normalize, color);
           })
      .def("space",
           [](const Eigenfaces& model) {
             const FaceSpace& space = model.space();
             return py::make_tuple(py::make_tuple(space.size.rows, space.size.columns),
                                   shared_array(model, space.mean),
                                   shared_array(model, space.components), to_array(space.variances),
                                   space.total_variance);
           })
      .def("classes", &Eigenfaces::classes)
      .def("enrolled", [](const Eigenfaces& model) { return to_array(model.enrolled()); })
      .def("validation_accuracy", [](const Eigenfaces& model) {
        return released([&] { return model.validation_accuracy(); });
      });
}

}  // namespace corrfilt::python
