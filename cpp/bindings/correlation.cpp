#include <corrfilt/features.hpp>
#include <corrfilt/peaks.hpp>
#include <corrfilt/registration.hpp>

#include "bindings.hpp"
#include "core/errors.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::python {
namespace {

using Out = std::optional<py::array>;

/// Has fill(span) write an array in the precision that suits the image. NumPy allocates a new one,
/// and gives it huge pages if it is large.
template <class Fill>
py::array computed(const ImageView& image, const std::vector<Index>& shape, const Out& given,
                   Fill fill) {
  const auto in = [&]<class T>(T) -> py::array {
    using Result = py::array_t<T, py::array::c_style>;
    if (given && !(Result::check_(*given) && given->writeable() &&
                   std::ranges::equal(shape, std::span(given->shape(), given->ndim())))) {
      fail("out must be a writable, contiguous array of ", std::string(py::str(py::dtype::of<T>())),
           " with shape ", std::string(py::str(py::tuple(py::cast(shape)))));
    }
    py::array out = given ? *given : Result(shape);
    const std::span<T> values(static_cast<T*>(out.mutable_data()), out.size());
    released([&] { fill(values); });
    return out;
  };
  return fits_float(image.type) ? in(float{}) : in(double{});
}

py::array correlate_views(const ImageView& image, std::span<const ImageView> kernels, bool stacked,
                          std::string_view mode, bool separate, const Out& out) {
  const CorrelateOptions options{mode_of(mode), bands_of(separate)};
  require(!kernels.empty(), "there are no kernels but there must be at least one");
  const auto [rows, columns] =
      correlation_shape(image.shape(), kernels.front().shape(), options.mode);
  return computed(
      image, stacked ? std::vector{std::ssize(kernels), rows, columns} : std::vector{rows, columns},
      out, [&](auto values) { correlate(image, kernels, values, options); });
}

py::array match(const py::array& image_array, const py::array& pattern_array,
                const std::optional<py::array>& mask, bool separate, const Out& out) {
  const ImageView image = view_of(image_array, "image");
  const ImageView pattern = view_of(pattern_array, "template");
  MatchOptions options{.bands = bands_of(separate)};
  if (mask) options.mask = view_of(*mask, "mask");
  const auto [rows, columns] = match_shape(image.shape(), pattern.shape());
  return computed(image, {rows, columns}, out,
                  [&](auto values) { match_template(image, pattern, values, options); });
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

Mode mode_of(std::string_view name) {
  if (name == "valid") return Mode::valid;
  if (name == "same") return Mode::same;
  require(name == "full", "mode is '", name, "' but must be 'valid', 'same' or 'full'");
  return Mode::full;
}

void bind_correlation(py::module_& module) {
  module.def("register", [](const py::array& first, const py::array& second) {
    const Registration found =
        released([reference = view_of(first, "reference"), moving = view_of(second, "moving")] {
          return register_images(reference, moving);
        });
    return py::make_tuple(py::make_tuple(found.shift.rows, found.shift.columns), found.quality);
  });
  module.def("correlate", [](const py::array& image, const py::array& kernel, std::string_view mode,
                             bool separate, const Out& out) {
    const ImageView view = view_of(kernel, "kernel");
    return correlate_views(view_of(image, "image"), {&view, 1}, false, mode, separate, out);
  });
  module.def("correlate_many", [](const py::array& image, const std::vector<py::array>& kernels,
                                  std::string_view mode, bool separate, const Out& out) {
    return correlate_views(view_of(image, "image"), views_of(kernels, "kernel"), true, mode,
                           separate, out);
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
