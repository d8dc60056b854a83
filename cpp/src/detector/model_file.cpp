#include "detector/model_file.hpp"

#include <array>

#include "archive/fields.hpp"
#include "core/statistics.hpp"
#include "features/gradients.hpp"
#include "features/names.hpp"

namespace corrfilt::detector {
namespace {

using archive::check;
using archive::items;
using archive::Json;
using archive::name_of;
using archive::named;
using archive::number;

constexpr std::array<std::string_view, 3> scoring_names = {"scan", "aligned", "exact"};

constexpr std::array<std::pair<const char*, Image<float> Statistics::*>, 3> statistics_fields = {{
    {"mean_window", &Statistics::mean_window},
    {"example_spectrum", &Statistics::example_spectrum},
    {"clutter_spectrum", &Statistics::clutter_spectrum},
}};

Json to_json(const Pattern& pattern) {
  Json statistics = Json::object();
  for (const auto& [name, field] : statistics_fields) {
    const Image<float>& array = pattern.statistics.*field;
    if (!array.pixels().empty()) statistics[name] = archive::to_json(array);
  }
  return {
      {"height", pattern.size.rows},
      {"width", pattern.size.columns},
      {"features", name_of(pattern.features, feature_names)},
      {"variance_floor", pattern.variance_floor},
      {"cluster", pattern.cluster},
      {"cell", pattern.cell},
      {"scoring", name_of(pattern.scoring, scoring_names)},
      {"example_score", pattern.example_score},
      {"kernel", archive::to_json(pattern.kernel)},
      {"appearance", archive::to_json(pattern.appearance)},
      {"rate_scores", pattern.rates.scores},
      {"threshold", pattern.threshold},
      {"gain", pattern.gain},
      {"statistics", statistics},
  };
}

Pattern pattern_from(const Json& saved, Index bands) {
  Pattern pattern;
  pattern.size = {number<Index>(saved, "height", 1, largest_object_side),
                  number<Index>(saved, "width", 1, largest_object_side)};
  pattern.features = named<Features>(saved, "features", feature_names);
  const bool gradients = pattern.features == Features::gradients;
  check(gradients || pattern.features == Features::intensity, "features");
  pattern.variance_floor =
      number<float>(saved, "variance_floor", gradients ? 1e-3 : 0, gradients ? 1 : 0);
  pattern.cell = number<Index>(
      saved, "cell", 1, static_cast<double>(std::min(pattern.size.rows, pattern.size.columns)));
  check(is_gradient_cell(pattern.cell), "cell");
  pattern.scoring = named<Scoring>(saved, "scoring", scoring_names);
  if (saved.contains("cluster")) pattern.cluster = number<Index>(saved, "cluster", 0, 1e6);
  pattern.example_score = number<double>(saved, "example_score", -1, 1);
  pattern.threshold = number<double>(saved, "threshold", 0, 1);
  pattern.gain = number<double>(saved, "gain", 1e-6, 1e6);

  pattern.kernel = archive::image_from_json(saved.at("kernel"));
  check(pattern.kernel.bands() == (gradients ? gradient_channels(bands, pattern.cell) : bands) &&
            pattern.kernel.shape() ==
                Pattern::window_cells(pattern.features, pattern.size, pattern.cell) &&
            std::abs(dot(pattern.kernel, pattern.kernel) - 1) < 1e-3,
        "kernel");
  pattern.appearance = archive::image_from_json(saved.at("appearance"));
  check(pattern.appearance.shape() == pattern.size && pattern.appearance.bands() == bands &&
            magnitude(pattern.appearance) <= 1,
        "appearance");
  saved.at("rate_scores").get_to(pattern.rates.scores);
  check(std::ranges::all_of(pattern.rates.scores, [](double s) { return s >= 0 && s <= 1; }) &&
            std::ranges::is_sorted(pattern.rates.scores, std::greater{}),
        "rate_scores");
  for (const auto& [name, field] : statistics_fields) {
    if (saved.at("statistics").contains(name)) {
      pattern.statistics.*field = archive::image_from_json(saved.at("statistics").at(name));
    }
  }
  return pattern;
}

SavedDetector detector_from(const Json& document) {
  archive::require_kind(document, "detector");
  check(document.at("method") == "linear", "method");
  SavedDetector saved;
  Model& model = saved.model;
  model.image_bands = number<Index>(document, "bands", 0, most_bands);
  model.threshold = number<double>(document, "threshold", 0, 1);
  for (const Json& label : items(document, "labels")) {
    for (const Json& pattern : items(label, "templates")) {
      model.patterns.push_back(pattern_from(pattern, std::max<Index>(model.image_bands, 1)));
      model.patterns.back().label = model.labels.size();
    }
    model.labels.push_back(
        {label.at("name").get<std::string>(), number<Index>(label, "examples", 1, 1e15), {}, {}});
  }
  const Json& options = document.at("options");
  check(options.at("seed").is_number_unsigned(), "seed");
  saved.options = {.features = named<Features>(options, "features", feature_names),
                   .color = model.image_bands > 0,
                   .seed = options.at("seed").get<std::uint64_t>()};
  if (options.contains("clusters"))
    saved.options.clusters = number<Index>(options, "clusters", 1, 1e6);
  document.at("metadata").get_to(saved.metadata);
  return saved;
}

}  // namespace

std::string encode(const Model& model, const DetectorOptions& options, const Metadata& metadata) {
  Json labels = Json::array();
  for (const Label& label : model.labels)
    labels.push_back({{"name", label.name}, {"examples", label.examples}});
  for (const Pattern& pattern : model.patterns)
    labels[pattern.label]["templates"].push_back(to_json(pattern));
  Json asked = {{"features", name_of(options.features, feature_names)}, {"seed", options.seed}};
  if (options.clusters) asked["clusters"] = *options.clusters;
  return archive::pack(
      {
          {"kind", "detector"},
          {"method", "linear"},
          {"bands", model.image_bands},
          {"threshold", model.threshold},
          {"labels", labels},
          {"options", asked},
          {"metadata", metadata},
      },
      Detector::format_version);
}

SavedDetector decode(std::string_view bytes, std::string_view source) {
  return archive::decode(bytes, source, detector_from);
}

}  // namespace corrfilt::detector
