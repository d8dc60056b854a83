#include <pybind11/native_enum.h>

#include <corrfilt/detector.hpp>

#include "bindings.hpp"

namespace corrfilt::python {
namespace {

using Names = std::vector<std::string>;

/// These return a new model, so that other threads may go on using the old one.
template <auto Learn>
Detector learn(Detector detector, const Arrays& examples, const Names& labels,
               const Arrays& background, const Arrays& masks) {
  released([&, objects = views_of(examples, "an example"),
            others = views_of(background, "a background image"),
            outlines = views_of(masks, "a mask")] {
    (detector.*Learn)(objects, labels, others, outlines);
  });
  return detector;
}

template <auto Learn>
Detector learn_scenes(Detector detector, const Arrays& scenes,
                      const std::vector<BoxArray>& box_arrays, const std::vector<Names>& labels,
                      const Arrays& background) {
  std::vector<std::vector<Box>> boxes(box_arrays.size());
  std::ranges::transform(box_arrays, boxes.begin(), boxes_of);
  released([&, images = views_of(scenes, "a scene"),
            others = views_of(background, "a background image")] {
    (detector.*Learn)(images, boxes, labels, others);
  });
  return detector;
}

using Ends = std::optional<std::array<double, 2>>;
using Mask = std::optional<py::array>;
using Pair = std::array<Index, 2>;

/// A candidate is a row: its object, its peak, and whether it is settled.
constexpr Index detection_columns = 7;
constexpr Index candidate_columns = 2 * detection_columns + 1;

std::optional<Range> range_of(const Ends& ends) {
  return ends ? std::optional<Range>({(*ends)[0], (*ends)[1]}) : std::nullopt;
}

DetectOptions masked(DetectOptions options, const Mask& mask) {
  if (mask) options.mask = view_of(*mask, "mask");
  return options;
}

double* write(const Detection& detection, double* out) {
  const auto& [box, score, label, angle] = detection;
  return std::ranges::copy(std::array{box.x, box.y, box.width, box.height, score,
                                      static_cast<double>(label), angle},
                           out)
      .out;
}

Detection read(const double* row) {
  return {{row[0], row[1], row[2], row[3]}, row[4], static_cast<std::size_t>(row[5]), row[6]};
}

py::array_t<double> candidates(const Detector& detector, const py::array& array, const Mask& mask,
                               Pair origin, Pair scene, std::array<Index, 4> part,
                               const DetectOptions& options) {
  const Window window = {{scene[0], scene[1]}, origin[0], origin[1], part[0], part[1],
                         {part[2], part[3]}};
  const std::vector<Candidate> found =
      released([&, pixels = view_of(array, "scene"), all = masked(options, mask)] {
        return detector.candidates(pixels, window, all);
      });
  py::array_t<double> table({std::ssize(found), candidate_columns});
  for (Index i = 0; i < std::ssize(found); ++i) {
    *write(found[i].peak, write(found[i].object, table.mutable_data(i))) =
        found[i].is_settled ? 1 : 0;
  }
  return table;
}

py::tuple to_tuple(const Detections& found) {
  const Index count = std::ssize(found.objects);
  py::array_t<double> boxes({count, Index{4}});
  for (Index i = 0; i < count; ++i) {
    const Box& box = found.objects[i].box;
    std::ranges::copy(std::array{box.x, box.y, box.width, box.height}, boxes.mutable_data(i));
  }
  return py::make_tuple(
      boxes, column(found.objects, &Detection::score), column(found.objects, &Detection::label),
      column(found.objects, &Detection::angle), found.threshold, found.best_rejected_score);
}

py::tuple merge(const Detector& detector, const std::vector<BoxArray>& tables,
                const DetectOptions& options) {
  std::vector<Candidate> all;
  for (const BoxArray& table : tables) {
    if (table.ndim() != 2 || table.shape(1) != candidate_columns)
      throw py::value_error("a table of candidates is not as a window gave it");
    for (Index i = 0; i < table.shape(0); ++i) {
      const double* row = table.data(i);
      all.push_back({read(row), read(row + detection_columns), row[candidate_columns - 1] != 0});
    }
  }
  return to_tuple(released([&] { return detector.merge(std::move(all), options); }));
}

void bind_search(py::module_& module, py::class_<Detector>& type) {
  using Number = std::optional<double>;
  module.attr("default_max_overlap") = DetectOptions{}.max_overlap;
  py::class_<DetectOptions>(module, "DetectOptions")
      .def(py::init([](Number threshold, Number false_alarms, std::optional<Index> max_detections,
                       double max_overlap, const Ends& angles, Number angle_step,
                       const Ends& scales, Number scale_step) {
        return DetectOptions{threshold,        false_alarms, max_detections,   max_overlap, {},
                             range_of(angles), angle_step,   range_of(scales), scale_step};
      }));
  type.def("detect",
           [](const Detector& detector, const py::array& array, const Mask& mask,
              const DetectOptions& options) {
             return to_tuple(
                 released([&, scene = view_of(array, "scene"), all = masked(options, mask)] {
                   return detector.detect(scene, all);
                 }));
           })
      .def("margin", &Detector::margin)
      .def("candidates", candidates)
      .def("merge", merge);
}

py::list describe_labels(const Detector& detector) {
  py::list labels;
  for (Label& label : detector.labels()) {
    py::list templates;
    for (Template& learned : label.templates) {
      templates.append(py::make_tuple(
          learned.size.columns, learned.size.rows, py::cast(learned.features).attr("name"),
          learned.cell, py::cast(learned.scoring).attr("name"), learned.example_score,
          to_array(std::move(learned.kernel), true), learned.cluster,
          py::cast(learned.method).attr("name"), py::cast(learned.normalization).attr("name"),
          learned.mask.pixels().empty()
              ? py::none()
              : to_array(std::move(learned.mask)).attr("astype")("bool")));
    }
    labels.append(py::make_tuple(label.name, label.examples, templates, label.ignored_background));
  }
  return labels;
}

}  // namespace

void bind_detector(py::module_& module) {
  py::native_enum<Features>(module, "Features", "enum.Enum")
      .value("auto", Features::automatic)
      .value("intensity", Features::intensity)
      .value("gradients", Features::gradients)
      .value("contrast", Features::contrast)
      .value("pulse", Features::pulse)
      .finalize();
  py::native_enum<Scoring>(module, "Scoring", "enum.Enum")
      .value("scan", Scoring::scan)
      .value("aligned", Scoring::aligned)
      .value("exact", Scoring::exact)
      .finalize();
  py::native_enum<Method>(module, "Method", "enum.Enum")
      .value("auto", Method::automatic)
      .value("linear", Method::linear)
      .value("quadratic", Method::quadratic)
      .finalize();
  py::native_enum<ScoreScale>(module, "ScoreScale", "enum.Enum")
      .value("window", ScoreScale::window)
      .value("surround", ScoreScale::surround)
      .finalize();

  py::class_<Detector> type(module, "Detector");
  bind_saving(type);
  type.def(py::init([](Features features, bool color, std::uint64_t seed,
                       std::optional<Index> clusters, Method method, bool mirror) {
        return Detector({features, color, seed, clusters, method, mirror});
      }))
      .def("fit", learn<&Detector::fit>)
      .def("fit_scenes", learn_scenes<&Detector::fit_scenes>)
      .def("update", learn<&Detector::update>)
      .def("update_scenes", learn_scenes<&Detector::update_scenes>)
      .def("score_map",
           [](const Detector& detector, const py::array& array, std::optional<std::size_t> label) {
             return to_array(released([&, scene = view_of(array, "scene")] {
               return detector.score_map(scene, label);
             }));
           })
      .def("options",
           [](const Detector& detector) {
             const auto& [features, color, seed, clusters, method, mirror] = detector.options();
             return py::make_tuple(features, color, seed, clusters, method, mirror);
           })
      .def("threshold", &Detector::threshold)
      .def("labels", describe_labels);

  bind_search(module, type);
  module.def("gradient_features", [](const py::array& array, Index cell, bool separate) {
    return to_array(released([&, image = view_of(array, "image")] {
                      return gradient_features(image, cell, bands_of(separate));
                    }),
                    true);
  });
}

}  // namespace corrfilt::python
