#include "bindings.hpp"
#include "core/errors.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::python {
namespace {

Mode mode_of(std::string_view name) {
  if (name == "valid") return Mode::valid;
  if (name == "same") return Mode::same;
  require(name == "full", "mode is '", name, "' but must be 'valid', 'same' or 'full'");
  return Mode::full;
}

/// Has fill(span) write a new array, in the precision that suits the image. NumPy allocates it, and
/// gives large arrays huge pages.
template <class Fill>
py::array computed(const ImageView& image, std::vector<Index> shape, Fill fill) {
  const auto in = [&]<class T>(T) -> py::array {
    py::array_t<T> out(std::move(shape));
    const std::span<T> values(out.mutable_data(), out.size());
    released([&] { fill(values); });
    return out;
  };
  return fits_float(image.type) ? in(float{}) : in(double{});
}

py::array correlate_views(const ImageView& image, std::span<const ImageView> kernels, bool stacked,
                          std::string_view mode, bool separate) {
  const CorrelateOptions options{mode_of(mode), bands_of(separate)};
  require(!kernels.empty(), "there are no kernels but there must be at least one");
  const auto [rows, columns] =
      correlation_shape(image.shape(), kernels.front().shape(), options.mode);
  return computed(
      image, stacked ? std::vector{std::ssize(kernels), rows, columns} : std::vector{rows, columns},
      [&](auto out) { correlate(image, kernels, out, options); });
}

py::array match(const py::array& image_array, const py::array& pattern_array,
                const std::optional<py::array>& mask, bool separate) {
  const ImageView image = view_of(image_array, "image");
  const ImageView pattern = view_of(pattern_array, "template");
  MatchOptions options{.bands = bands_of(separate)};
  if (mask) options.mask = view_of(*mask, "mask");
  const auto [rows, columns] = match_shape(image.shape(), pattern.shape());
  return computed(image, {rows, columns},
                  [&](auto out) { match_template(image, pattern, out, options); });
}

py::array_t<double> peaks(const py::array& array, double threshold, double min_distance,
                          std::optional<Index> max_peaks, bool subpixel) {
  const ImageView plane = view_of(array, "plane");
  const std::vector<Peak> found =
      released([&] { return find_peaks(plane, {threshold, min_distance, max_peaks, subpixel}); });
  static_assert(sizeof(Peak) == 3 * sizeof(double));
  return py::array_t<double>({std::ssize(found), Index{3}},
                             reinterpret_cast<const double*>(found.data()));
}

}  // namespace

void bind_correlation(py::module_& module) {
  module.def("correlate", [](const py::array& image, const py::array& kernel, std::string_view mode,
                             bool separate) {
    const ImageView view = view_of(kernel, "kernel");
    return correlate_views(view_of(image, "image"), {&view, 1}, false, mode, separate);
  });
  module.def("correlate_many", [](const py::array& image, const std::vector<py::array>& kernels,
                                  std::string_view mode, bool separate) {
    return correlate_views(view_of(image, "image"), views_of(kernels, "kernel"), true, mode,
                           separate);
  });
  module.def("match_template", match);
  module.def("find_peaks", peaks);
  module.def("psr",
             [](const py::array& array, Index peak_radius, std::optional<Index> sidelobe_radius) {
               return released([&, plane = view_of(array, "plane")] {
                 return psr(plane, {peak_radius, sidelobe_radius});
               });
             });
  module.def("pce", [](const py::array& array) {
    return released([plane = view_of(array, "plane")] { return pce(plane); });
  });
}

}  // namespace corrfilt::python
