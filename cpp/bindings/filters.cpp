#include <pybind11/complex.h>

#include <corrfilt/filters.hpp>

#include "bindings.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::python {
namespace {

using filters::Filter;
using Values = std::vector<double>;
using OptionalArray = std::optional<py::array>;

/// What every design is given.
struct Job {
  Job(Arrays given, const std::optional<std::pair<Index, Index>>& sides, bool separate, bool linear)
      : arrays(std::move(given)),
        images(views_of(arrays, "an image")),
        bands(bands_of(separate)),
        zero_aliasing(linear) {
    if (sides) shape = {sides->first, sides->second};
  }

  template <class Options>
  [[nodiscard]] Options completing(Options options) const {
    options.shape = shape;
    options.bands = bands;
    options.zero_aliasing = zero_aliasing;
    return options;
  }

  template <class Design, class Options>
  auto run(const Design& design, Options options) const {
    return released([&] { return design(images, completing(std::move(options))); });
  }

  Arrays arrays;
  std::vector<ImageView> images;
  std::optional<Shape> shape;
  Bands bands;
  bool zero_aliasing;
};

std::optional<ImageView> noise_of(const OptionalArray& array, const char* name = "noise_spectrum") {
  return array ? std::optional(view_of(*array, name)) : std::nullopt;
}

void bind_filter(py::module_& module) {
  py::class_<Filter>(module, "Filter")
      .def(py::init([](const py::array& array, double bias) {
        const ImageView kernel = view_of(array, "kernel");
        require_pixels(kernel, "kernel");
        return Filter(RowReader<double>(kernel, Bands::separate).copy(), bias);
      }))
      .def("kernel", [](const Filter& filter) { return to_array(filter.kernel(), true); })
      .def("bias", &Filter::bias)
      .def("spectrum",
           [](const Filter& filter) {
             const Image<double>& kernel = filter.kernel();
             return py::array_t<std::complex<double>>(
                 {kernel.bands(), kernel.rows(), kernel.columns()},
                 released([&] { return filter.spectrum(); }).data());
           })
      .def("plane",
           [](const Filter& filter, const py::array& array) {
             return to_array(
                 released([&, image = view_of(array, "image")] { return filter.plane(image); }));
           })
      .def("statistics",
           [](const Filter& filter, const Arrays& arrays) {
             py::list rows;
             for (const filters::PlaneStatistics& row : released(
                      [&, all = views_of(arrays, "an image")] { return filter.statistics(all); })) {
               rows.append(py::make_tuple(row.centre_intensity, row.peak_intensity, row.peak_row,
                                          row.peak_column, row.n, row.psr));
             }
             return rows;
           })
      .def("energies",
           [](const Filter& filter, const Arrays& arrays, bool circular) {
             return released([&, images = views_of(arrays, "an image")] {
               return filter.energies(images, circular);
             });
           })
      .def("quantized", &Filter::quantized);
}

void bind_constrained(py::class_<Job>& jobs) {
  using namespace filters;
  jobs.def("mace", [](const Job& job, const Values& peaks, const Values& weights) {
    return job.run(mace, MaceOptions{.peaks = peaks, .weights = weights});
  });
  jobs.def("mvsdf", [](const Job& job, const Values& peaks, const OptionalArray& noise,
                       const OptionalArray& covariance) {
    return job.run(mvsdf, MvsdfOptions{.peaks = peaks,
                                       .noise_spectrum = noise_of(noise),
                                       .covariance = noise_of(covariance, "covariance")});
  });
  jobs.def("otsdf", [](const Job& job, const Values& peaks, double alpha,
                       const OptionalArray& noise, const Values& weights) {
    return job.run(otsdf, OtsdfOptions{peaks, {}, alpha, noise_of(noise), weights});
  });
  jobs.def("minace",
           [](const Job& job, const Values& peaks, double level, const OptionalArray& noise) {
             return job.run(minace, MinaceOptions{peaks, {}, level, noise_of(noise)});
           });
  jobs.def("mmcf", [](const Job& job, const std::vector<bool>& is_target, double alpha, double cost,
                      const OptionalArray& noise) {
    const auto design = [&](const auto& images, const MmcfOptions& options) {
      return mmcf(images, is_target, options);
    };
    return job.run(design, MmcfOptions{{}, alpha, cost, noise_of(noise)});
  });
  jobs.def("reduce_scatter", [](const Job& job, const Values& peaks, double power, Index most) {
    const auto design = [&](const auto& images, const MaceOptions& options) {
      return reduce_scatter(images, options, {power, most});
    };
    const ScatterReduction result = job.run(design, MaceOptions{.peaks = peaks});
    py::list rounds;
    for (const ScatterRound& round : result.rounds)
      rounds.append(
          py::make_tuple(round.weights, round.energies, round.mean_energy, round.scatter));
    return py::make_tuple(result.filter, rounds);
  });
  jobs.def("split_mace", [](const Job& job, const Values& peaks, const Values& weights) {
    Cascade stages = job.run(split_mace, MaceOptions{.peaks = peaks, .weights = weights});
    py::list whitened;
    for (Image<double>& image : stages.whitened) whitened.append(to_array(std::move(image)));
    return py::make_tuple(to_array(std::move(stages.prefilter)), whitened, stages.projection);
  });
}

void bind_unconstrained(py::class_<Job>& jobs) {
  using namespace filters;
  jobs.def("umace", [](const Job& job, const Values& weights) {
    return job.run(umace, UmaceOptions{.weights = weights});
  });
  jobs.def("mach", [](const Job& job, double alpha, double beta, double gamma,
                      const OptionalArray& noise, const Values& weights) {
    return job.run(mach, MachOptions{{}, alpha, beta, gamma, noise_of(noise), weights});
  });
  for (const auto& entry : {std::pair("asef", &asef), std::pair("mosse", &mosse)}) {
    jobs.def(entry.first, [design = entry.second](const Job& job, double sigma,
                                                  double regularization, const Values& weights) {
      return job.run(design, ResponseOptions{{}, sigma, regularization, weights});
    });
  }
}

}  // namespace

void bind_filters(py::module_& module) {
  bind_filter(module);
  py::class_<Job> jobs(module, "FilterJob");
  jobs.def(py::init<Arrays, const std::optional<std::pair<Index, Index>>&, bool, bool>());
  jobs.def("__len__", [](const Job& job) { return job.images.size(); });
  jobs.def("spectrum_shape", [](const Job& job) {
    const Shape image = job.images.empty() ? Shape{1, 1} : job.images.front().shape();
    const Shape kernel = job.shape.value_or(image);
    return job.zero_aliasing ? std::pair(2 * image.rows, 2 * image.columns)
                             : std::pair(kernel.rows, kernel.columns);
  });
  bind_constrained(jobs);
  bind_unconstrained(jobs);
}

}  // namespace corrfilt::python
