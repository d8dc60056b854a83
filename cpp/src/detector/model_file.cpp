#include "detector/model_file.hpp"

#include <array>

#include "archive/reading.hpp"
#include "core/statistics.hpp"
#include "detector/masks.hpp"
#include "features/names.hpp"
#include "features/pooled.hpp"

namespace corrfilt::detector {
namespace {

using archive::check;
using archive::items;
using archive::Json;
using archive::name_of;
using archive::named;
using archive::number;

constexpr std::array<std::string_view, 3> scoring_names = {"scan", "aligned", "exact"};
constexpr std::array<std::string_view, 3> method_names = {"auto", "linear", "quadratic"};
constexpr std::array<std::string_view, 2> scale_names = {"window", "surround"};

constexpr std::array<std::pair<const char*, Image<float> Statistics::*>, 5> statistics_fields = {{
    {"mean_window", &Statistics::mean_window},
    {"example_spectrum", &Statistics::example_spectrum},
    {"clutter_spectrum", &Statistics::clutter_spectrum},
    {"example_moments", &Statistics::example_moments},
    {"clutter_moments", &Statistics::clutter_moments},
}};

Json to_json(const Pattern& pattern) {
  Json statistics = Json::object();
  for (const auto& [name, field] : statistics_fields) {
    const Image<float>& array = pattern.statistics.*field;
    if (!array.pixels().empty()) statistics[name] = archive::to_json(array);
  }
  if (!pattern.is_cosine()) {
    statistics["clutter_windows"] = pattern.statistics.clutter_windows;
    statistics["filters"] = pattern.statistics.filters;
    statistics["ridge"] = pattern.statistics.ridge;
  }
  Json saved = {
      {"method", name_of(pattern.method, method_names)},
      {"normalization", name_of(pattern.normalization, scale_names)},
      {"examples", pattern.examples},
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
  if (is_mask(pattern.mask)) {
    saved["mask"] = archive::to_json(pattern.mask);
    saved["window_mask"] = archive::to_json(pattern.window_mask);
  }
  if (!pattern.turned_alarms.pixels().empty())
    saved["turned_alarms"] = archive::to_json(pattern.turned_alarms);
  return saved;
}

Image<float> mask_from(const Json& saved, const char* field, Shape shape) {
  Image<float> mask = archive::image_from_json(saved.at(field));
  check(mask.shape() == shape && mask.bands() == 1 && magnitude(mask) == 1 &&
            std::ranges::all_of(mask.pixels(), [](float one) { return one == 0 || one == 1; }),
        field);
  return mask;
}

bool has_right_kernel(const Pattern& pattern, Index bands) {
  const Image<float>& kernel = pattern.kernel;
  if (!pattern.is_cosine()) {
    const bool has_bands =
        pattern.method == Method::linear ? kernel.bands() == bands : kernel.bands() % bands == 0;
    return has_bands && pattern.features == Features::intensity &&
           pattern.scoring == Scoring::scan && area(kernel.shape()) <= 1024 &&
           magnitude(kernel) < 1e6;
  }
  const bool pooled = is_pooled(pattern.features);
  return kernel.bands() ==
             (pooled ? pooled_channels(pattern.features, bands, pattern.cell) : bands) &&
         kernel.shape() == Pattern::window_cells(pattern.features, pattern.size, pattern.cell) &&
         std::abs(dot(kernel, kernel) - 1) < 1e-3;
}

Statistics statistics_from(const Json& saved, const Pattern& pattern, Index bands) {
  const Shape cells = pattern.kernel.shape();
  const Index channels = pattern.is_cosine() ? pattern.kernel.bands() : bands;
  const bool pooled = is_pooled(pattern.features);
  const Shape spectrum =
      pooled ? Shape{cells.rows * (cells.columns / 2 + 1), channels * (channels + 1)} : Shape{};
  const Shape moments =
      pattern.is_cosine() ? Shape{} : Shape{area(cells) * bands, area(cells) * bands};
  const std::array shapes = {cells, spectrum, spectrum,
                             pattern.method == Method::quadratic ? moments : Shape{}, moments};
  Statistics statistics;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const auto& [name, field] = statistics_fields[i];
    if (shapes[i] == Shape{}) continue;
    const Image<float>& array = statistics.*field = archive::image_from_json(saved.at(name));
    check(array.shape() == shapes[i] && array.bands() == (i == 0 ? channels : 1), name);
  }
  if (!pattern.is_cosine()) {
    statistics.clutter_windows = number<double>(saved, "clutter_windows", 1, 1e18);
    statistics.filters = number<Index>(saved, "filters", 1, 1e3);
    statistics.ridge = number<double>(saved, "ridge", 1e-6, 1e6);
  }
  return statistics;
}

/// A file may leave out a template's examples, which are then `usual_examples`.
Pattern pattern_from(const Json& saved, Index bands, Index usual_examples) {
  Pattern pattern;
  pattern.size = {number<Index>(saved, "height", 1, largest_object_side),
                  number<Index>(saved, "width", 1, largest_object_side)};
  pattern.features = named<Features>(saved, "features", feature_names);
  const bool pooled = is_pooled(pattern.features);
  check(pooled || pattern.features == Features::intensity, "features");
  pattern.variance_floor =
      number<float>(saved, "variance_floor", pooled ? 1e-3 : 0, pooled ? 1 : 0);
  if (saved.contains("method")) {
    pattern.method = named<Method>(saved, "method", method_names);
    check(pattern.method != Method::automatic, "method");
    pattern.normalization = named<ScoreScale>(saved, "normalization", scale_names);
  }
  pattern.examples =
      saved.contains("examples") ? number<Index>(saved, "examples", 1, 1e15) : usual_examples;
  const auto [shorter, longer] = std::minmax(pattern.size.rows, pattern.size.columns);
  pattern.cell = number<Index>(saved, "cell", 1,
                               static_cast<double>(pattern.is_cosine() ? shorter : longer + 10));
  check(is_gradient_cell(pattern.cell) || !pattern.is_cosine(), "cell");
  pattern.scoring = named<Scoring>(saved, "scoring", scoring_names);
  if (saved.contains("cluster")) pattern.cluster = number<Index>(saved, "cluster", 0, 1e6);
  pattern.example_score = number<double>(saved, "example_score", -1, 1);
  pattern.threshold = number<double>(saved, "threshold", 0, 1);
  pattern.gain = number<double>(saved, "gain", 1e-6, 1e6);

  pattern.kernel = archive::image_from_json(saved.at("kernel"));
  check(has_right_kernel(pattern, bands), "kernel");
  pattern.appearance = archive::image_from_json(saved.at("appearance"));
  check(pattern.appearance.shape() == pattern.size && pattern.appearance.bands() == bands &&
            magnitude(pattern.appearance) <= 1,
        "appearance");
  if (saved.contains("mask")) {
    check(pattern.is_cosine(), "mask");
    pattern.mask = mask_from(saved, "mask", pattern.size);
    pattern.window_mask = mask_from(saved, "window_mask", pattern.kernel.shape());
  }
  saved.at("rate_scores").get_to(pattern.rates.scores);
  check(std::ranges::all_of(pattern.rates.scores, [](double s) { return s >= 0 && s <= 1; }) &&
            std::ranges::is_sorted(pattern.rates.scores, std::greater{}),
        "rate_scores");
  if (saved.contains("turned_alarms")) {
    const Image<float>& table = pattern.turned_alarms =
        archive::image_from_json(saved.at("turned_alarms"));
    check(table.rows() > 0 && table.columns() == 3 && table.bands() == 1 && table(0, 0) > 0,
          "turned_alarms");
  }
  pattern.statistics = statistics_from(saved.at("statistics"), pattern, bands);
  return pattern;
}

SavedDetector detector_from(const Json& document) {
  archive::require_kind(document, "detector");
  check(document.at("method") == "linear" || document.at("method") == "by template", "method");
  SavedDetector saved;
  Model& model = saved.model;
  model.image_bands = number<Index>(document, "bands", 0, most_bands);
  model.threshold = number<double>(document, "threshold", 0, 1);
  for (const Json& label : items(document, "labels")) {
    const auto examples = number<Index>(label, "examples", 1, 1e15);
    const Index clusters = items(label, "templates").back().value("cluster", 0) + 1;
    for (const Json& pattern : items(label, "templates")) {
      model.patterns.push_back(pattern_from(pattern, std::max<Index>(model.image_bands, 1),
                                            ceil_div(examples, std::max<Index>(clusters, 1))));
      model.patterns.back().label = model.labels.size();
    }
    model.labels.push_back({label.at("name").get<std::string>(), examples, {}, {}});
  }
  const Json& options = document.at("options");
  check(options.at("seed").is_number_unsigned(), "seed");
  saved.options = {.features = named<Features>(options, "features", feature_names),
                   .color = model.image_bands > 0,
                   .seed = options.at("seed").get<std::uint64_t>()};
  if (options.contains("clusters"))
    saved.options.clusters = number<Index>(options, "clusters", 1, 1e6);
  if (options.contains("method"))
    saved.options.method = named<Method>(options, "method", method_names);
  saved.options.mirror = options.value("mirror", false);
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
  Json asked = {{"features", name_of(options.features, feature_names)},
                {"seed", options.seed},
                {"method", name_of(options.method, method_names)}};
  if (options.clusters) asked["clusters"] = *options.clusters;
  if (options.mirror) asked["mirror"] = true;
  return archive::pack(
      {
          {"kind", "detector"},
          {"method",
           std::ranges::all_of(model.patterns, &Pattern::is_cosine) ? "linear" : "by template"},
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
