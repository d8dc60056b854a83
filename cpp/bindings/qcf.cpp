#include <pybind11/native_enum.h>

#include <corrfilt/qcf.hpp>

#include "bindings.hpp"

namespace corrfilt::python {

void bind_qcf(py::module_& module) {
  py::native_enum<QcfUpdate>(module, "QcfUpdate", "enum.Enum")
      .value("eigenbasis", QcfUpdate::eigenbasis)
      .value("oaevd", QcfUpdate::oaevd)
      .value("afresh", QcfUpdate::afresh)
      .finalize();
  py::class_<QCF> type(module, "QCF");
  bind_saving(type);
  type.def(py::init([](Index count, double share, QcfUpdate update, bool remove_mean, bool color) {
        return QCF({count, share, update, remove_mean, color});
      }))
      .def("with_chips",
           [](const QCF& model, const Arrays& arrays, const std::vector<bool>& is_target) {
             return released([&, chips = views_of(arrays, "a chip")] {
               return QCF(model).partial_fit(chips, is_target);
             });
           })
      .def("scores",
           [](const QCF& model, const Arrays& arrays) {
             return to_array(
                 released([&, chips = views_of(arrays, "a chip")] { return model.scores(chips); }));
           })
      .def("score_map",
           [](const QCF& model, const py::array& array, const std::string& mode) {
             return to_array(released([&, scene = view_of(array, "scene")] {
               return model.score_map(scene, mode_of(mode));
             }));
           })
      .def("options",
           [](const QCF& model) {
             const auto& [count, share, update, remove_mean, color] = model.options();
             return py::make_tuple(count, share, update, remove_mean, color);
           })
      .def("solution",
           [](const QCF& model) {
             return py::make_tuple(py::make_tuple(model.size().rows, model.size().columns),
                                   to_array(model.eigenvalues()), to_array(model.filters()),
                                   model.counts(), model.solved_by());
           })
      .def("matrices",
           [](const QCF& model) {
             QcfMatrices both = released([&] { return model.matrices(); });
             return py::make_tuple(to_array(std::move(both.target)),
                                   to_array(std::move(both.clutter)));
           })
      .def("spectrum",
           [](const QCF& model) { return to_array(released([&] { return model.spectrum(); })); });
}

}  // namespace corrfilt::python
