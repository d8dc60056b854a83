#include <corrfilt/windows.hpp>

#include "bindings.hpp"
#include "core/thread_limit.hpp"

namespace corrfilt::python {

void bind_windows(py::module_& module) {
  using Pair = std::array<Index, 2>;
  using Rectangle = std::tuple<Index, Index, Index, Index>;
  module.def("cut_into_windows", [](Pair scene, Index margin, Pair block, Index pixels) {
    std::vector<std::pair<Rectangle, Rectangle>> cuts;
    for (const SizedWindow& window :
         cut_into_windows({scene[0], scene[1]}, margin, {{block[0], block[1]}, pixels})) {
      cuts.push_back(
          {{window.row, window.column, window.shape.rows, window.shape.columns},
           {window.part_row, window.part_column, window.part.rows, window.part.columns}});
    }
    return cuts;
  });
  module.def("call_with_threads", [](int most, const py::function& function) {
    const ThreadLimit limit(most);
    return function();
  });
}

}  // namespace corrfilt::python
