#include <pybind11/native_enum.h>

#include <corrfilt/detector.hpp>
#include <corrfilt/evaluation.hpp>

#include "bindings.hpp"

namespace corrfilt::python {
namespace {

using Names = std::vector<std::string>;

/// These return a new model, so that other threads may go on using the old one.
template <auto Learn>
Detector learn(Detector detector, const Arrays& examples, const Names& labels,
               const Arrays& background) {
  released([&, objects = views_of(examples, "an example"),
            others = views_of(background, "a background image")] {
    (detector.*Learn)(objects, labels, others);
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

py::tuple detect(const Detector& detector, const py::array& array, std::optional<double> threshold,
                 std::optional<double> false_alarms, std::optional<Index> max_detections,
                 double max_overlap) {
  const Detections found = released([&, scene = view_of(array, "scene")] {
    return detector.detect(scene, {threshold, false_alarms, max_detections, max_overlap});
  });
  const Index count = std::ssize(found.objects);
  py::array_t<double> boxes({count, Index{4}});
  py::array_t<double> scores(count);
  py::array_t<Index> labels(count);
  for (Index i = 0; i < count; ++i) {
    const auto& [box, score, label] = found.objects[i];
    std::ranges::copy(std::array{box.x, box.y, box.width, box.height}, boxes.mutable_data(i));
    scores.mutable_at(i) = score;
    labels.mutable_at(i) = static_cast<Index>(label);
  }
  return py::make_tuple(boxes, scores, labels, found.threshold, found.best_rejected_score);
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
          py::cast(learned.method).attr("name"), py::cast(learned.normalization).attr("name")));
    }
    labels.append(py::make_tuple(label.name, label.examples, templates, label.ignored_background));
  }
  return labels;
}

std::vector<GroupedBox> grouped(const std::vector<Index>& groups, const BoxArray& array,
                                const std::vector<double>& scores) {
  const std::vector<Box> boxes = boxes_of(array);
  std::vector<GroupedBox> all(boxes.size());
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i] = {groups.at(i), boxes[i], scores.empty() ? 0 : scores.at(i)};
  return all;
}

py::tuple evaluate_boxes(const std::vector<Index>& found_groups, const BoxArray& found,
                         const std::vector<double>& scores, const std::vector<Index>& true_groups,
                         const BoxArray& truth, HitRule rule, double min_overlap) {
  const Evaluation result = evaluate(grouped(found_groups, found, scores),
                                     grouped(true_groups, truth, {}), {rule, min_overlap});
  py::array_t<double> curve({std::ssize(result.curve), Index{3}});
  for (Index i = 0; i < std::ssize(result.curve); ++i) {
    const auto& [score, precision, recall] = result.curve[i];
    std::ranges::copy(std::array{score, precision, recall}, curve.mutable_data(i));
  }
  return py::make_tuple(result.average_precision, result.precision, result.recall, result.f1,
                        result.hits, result.false_alarms, result.misses, curve);
}

}  // namespace

void bind_detector(py::module_& module) {
  py::native_enum<Features>(module, "Features", "enum.Enum")
      .value("auto", Features::automatic)
      .value("intensity", Features::intensity)
      .value("gradients", Features::gradients)
      .value("contrast", Features::contrast)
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
  py::native_enum<HitRule>(module, "HitRule", "enum.Enum")
      .value("overlap", HitRule::overlap)
      .value("centre", HitRule::centre)
      .finalize();

  py::class_<Detector> type(module, "Detector");
  bind_saving(type);
  type.def(py::init(
               [](Features features, bool color, std::uint64_t seed, std::optional<Index> clusters,
                  Method method) { return Detector({features, color, seed, clusters, method}); }))
      .def("fit", learn<&Detector::fit>)
      .def("fit_scenes", learn_scenes<&Detector::fit_scenes>)
      .def("update", learn<&Detector::update>)
      .def("update_scenes", learn_scenes<&Detector::update_scenes>)
      .def("detect", detect)
      .def("score_map",
           [](const Detector& detector, const py::array& array, std::optional<std::size_t> label) {
             return to_array(released([&, scene = view_of(array, "scene")] {
               return detector.score_map(scene, label);
             }));
           })
      .def("options",
           [](const Detector& detector) {
             const auto& [features, color, seed, clusters, method] = detector.options();
             return py::make_tuple(features, color, seed, clusters, method);
           })
      .def("threshold", &Detector::threshold)
      .def("labels", describe_labels);

  module.attr("default_max_overlap") = DetectOptions{}.max_overlap;
  module.def("evaluate", evaluate_boxes);
  module.def("gradient_features", [](const py::array& array, Index cell, bool separate) {
    return to_array(released([&, image = view_of(array, "image")] {
                      return gradient_features(image, cell, bands_of(separate));
                    }),
                    true);
  });
}

}  // namespace corrfilt::python
