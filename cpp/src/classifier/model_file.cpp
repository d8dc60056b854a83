#include "classifier/model_file.hpp"

#include "archive/calibration.hpp"
#include "archive/reading.hpp"
#include "core/statistics.hpp"
#include "features/names.hpp"

namespace corrfilt::classifier {
namespace {

using archive::check;
using archive::items;
using archive::Json;
using archive::number;

/// Calls visit(name, option) for each that may be left open.
template <class Options, class Visit>
void for_each_option(Options& options, Visit visit) {
  visit("cell", options.cell);
  visit("alpha", options.alpha);
  visit("clusters", options.clusters);
  visit("turn", options.turn);
  visit("remove_common", options.remove_common);
}

Json to_json(const ClassifierOptions& options) {
  Json saved = {{"features", archive::name_of(options.features, feature_names)}};
  for_each_option(options, [&](const char* name, const auto& option) {
    if (option) saved[name] = *option;
  });
  return saved;
}

ClassifierOptions options_from(const Json& saved, bool color) {
  ClassifierOptions options{.features = archive::named<Features>(saved, "features", feature_names),
                            .color = color};
  for_each_option(options, [&]<class T>(const char* name, std::optional<T>& option) {
    if (!saved.contains(name)) return;
    check(saved.at(name).is_number_float() == std::is_floating_point_v<T>, name);
    option = saved.at(name).get<T>();
  });
  return options;
}

Recipe recipe_from(const Json& saved, Shape pixels) {
  const Recipe recipe{.features = archive::named<Features>(saved, "features", feature_names),
                      .cell = number<Index>(saved, "cell", 1, 1e6),
                      .alpha = number<double>(saved, "alpha", 0, 1),
                      .clusters = number<Index>(saved, "clusters", 1, 1e15),
                      .turn = number<double>(saved, "turn", 0, 180),
                      .remove_common = saved.at("remove_common").get<bool>()};
  check(recipe.features != Features::automatic, "features");
  check(is_usable_cell(recipe.cell, pixels), "cell");
  return recipe;
}

SavedClassifier classifier_from(const Json& document) {
  archive::require_kind(document, "classifier");
  const Frame frame{{number<Index>(document, "height", least_side, 1e9),
                     number<Index>(document, "width", least_side, 1e9)},
                    number<Index>(document, "bands", 0, most_bands)};
  const Recipe recipe = recipe_from(document.at("settings"), frame.working_size());
  const Shape plane = recipe.plane(frame.working_size());
  const Index channels = recipe.channels(std::max<Index>(frame.bands, 1));

  std::vector<std::string> classes;
  std::vector<ClassFilter> filters;
  for (const Json& label : items(document, "labels")) {
    for (const Json& filter : items(label, "filters")) {
      Image<float> kernel = archive::image_from_json(filter.at("kernel"));
      check(kernel.shape() == plane && kernel.bands() == channels && dot(kernel, kernel) < 1.001,
            "kernel");
      filters.push_back(
          {classes.size(), number<double>(filter, "offset", -2, 2), std::move(kernel)});
    }
    classes.push_back(label.at("name").get<std::string>());
  }
  Image<float> penalty = archive::image_from_json(document.at("prefilter"));
  check(penalty.shape() == Shape{plane.rows * (plane.columns / 2 + 1), channels * (channels + 1)},
        "prefilter");
  Scorer scorer(std::move(filters), std::ssize(classes));
  return {{frame, recipe, std::move(classes), Prefilter(plane, channels, std::move(penalty)),
           std::move(scorer), archive::calibration_from(document.at("calibration"))},
          options_from(document.at("options"), frame.bands > 0),
          document.at("metadata").get<Metadata>()};
}

}  // namespace

ClassifierOptions settings_of(const Model& model) {
  const auto& [features, cell, alpha, clusters, turn, remove_common] = model.recipe;
  return {features, cell, alpha, clusters, turn, remove_common, model.frame.bands > 0};
}

std::string encode(const Model& model, const ClassifierOptions& options, const Metadata& metadata) {
  Json labels = Json::array();
  for (const std::string& name : model.classes) labels.push_back({{"name", name}});
  for (const ClassFilter& filter : model.scorer.filters()) {
    labels[filter.label]["filters"].push_back(
        {{"offset", filter.offset}, {"kernel", archive::to_json(filter.kernel)}});
  }
  return archive::pack(
      {
          {"kind", "classifier"},
          {"height", model.frame.size.rows},
          {"width", model.frame.size.columns},
          {"bands", model.frame.bands},
          {"settings", to_json(settings_of(model))},
          {"options", to_json(options)},
          {"prefilter", archive::to_json(model.prefilter.penalty())},
          {"labels", std::move(labels)},
          {"calibration", archive::to_json(model.calibration)},
          {"metadata", metadata},
      },
      FilterClassifier::format_version);
}

SavedClassifier decode(std::string_view bytes, std::string_view source) {
  return archive::decode(bytes, source, classifier_from);
}

}  // namespace corrfilt::classifier
