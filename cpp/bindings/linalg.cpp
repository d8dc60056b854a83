#include <pybind11/native_enum.h>

#include <corrfilt/linalg.hpp>

#include "bindings.hpp"

namespace corrfilt::python {
namespace {

using namespace linalg;
using Stopping = std::tuple<std::optional<double>, Index, bool>;

NewtonOptions options_of(const Stopping& stopping) {
  return {std::get<0>(stopping), std::get<1>(stopping), std::get<2>(stopping)};
}

std::optional<ImageView> view_if(const std::optional<py::array>& array, const char* name) {
  return array ? std::optional(view_of(*array, name)) : std::nullopt;
}

py::tuple fields_of(Eigenpairs pairs, bool is_stack) {
  return py::make_tuple(to_array(pairs.values), to_array(std::move(pairs.vectors), is_stack),
                        to_array(pairs.residuals), to_array(pairs.iterations));
}

void bind_circulant(py::module_& module) {
  const auto factory = [](Circulant (*make)(const ImageView&)) {
    return [make](const py::array& a) {
      return released([&, view = view_of(a, "a")] { return make(view); });
    };
  };
  py::class_<Circulant>(module, "Circulant")
      .def_static("optimal", factory(Circulant::optimal))
      .def_static("superoptimal", factory(Circulant::superoptimal))
      .def("eigenvalues", [](const Circulant& self) { return to_array(self.eigenvalues()); })
      .def("column", [](const Circulant& self) { return to_array(self.column()); })
      .def("inverse", &Circulant::inverse)
      .def("solve", [](const Circulant& self, const py::array& b) {
        return to_array(released([&, view = view_of(b, "b")] { return self.solve(view); }));
      });
}

}  // namespace

void bind_linalg(py::module_& module) {
  py::native_enum<Which>(module, "Which", "enum.Enum")
      .value("largest", Which::largest)
      .value("smallest", Which::smallest)
      .value("both", Which::both)
      .finalize();
  py::native_enum<StartKind>(module, "StartKind", "enum.Enum")
      .value("diagonal", StartKind::diagonal)
      .value("optimal", StartKind::optimal)
      .value("superoptimal", StartKind::superoptimal)
      .finalize();
  bind_circulant(module);

  module.def("eigh", [](const py::array& a, const std::optional<py::array>& b,
                        std::optional<Index> k, Which which,
                        const std::optional<py::array>& start) {
    const EighOptions options{k, which, view_if(b, "b"), view_if(start, "start")};
    return fields_of(released([&, view = view_of(a, "a")] { return eigh(view, options); }), true);
  });
  module.def("newton", [](const py::array& a, const std::vector<double>& start,
                          std::optional<double> shift, const Stopping& stopping) {
    const NewtonIteration result =
        released([&, view = view_of(a, "a"), options = options_of(stopping)] {
          return newton(view, start, shift, options);
        });
    return py::make_tuple(result.value, to_array(result.vector), to_array(result.shifts),
                          to_array(result.residuals));
  });
  module.def("starts", [](const py::array& a, StartKind kind) {
    Starts made = released([&, view = view_of(a, "a")] { return starts(view, kind); });
    return py::make_tuple(to_array(made.shifts), to_array(std::move(made.vectors)));
  });
  module.def("newton_pairs", [](const py::array& a, StartKind kind, bool recover,
                                const Stopping& stopping) {
    RecoveredPairs pairs = released([&, view = view_of(a, "a"), options = options_of(stopping)] {
      return newton_pairs(view, kind, recover, options);
    });
    const py::tuple rounds = py::make_tuple(to_array(pairs.rounds));
    return fields_of(std::move(pairs), false) + rounds;
  });
}

}  // namespace corrfilt::python
