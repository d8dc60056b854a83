#include "eigenfaces/model_file.hpp"

#include "archive/calibration.hpp"
#include "archive/reading.hpp"
#include "core/statistics.hpp"

namespace corrfilt::eigenfaces {
namespace {

using archive::check;
using archive::Json;
using archive::matrix_from;
using archive::number;

FaceSpace space_from(const Json& document, bool color) {
  FaceSpace space;
  space.size = {number<Index>(document, "height", 1, 1e9),
                number<Index>(document, "width", 1, 1e9)};
  space.bands =
      number<Index>(document, "bands", 1, color ? 1e18 / static_cast<double>(area(space.size)) : 1);
  space.brightness = number<double>(document, "brightness", -1e100, 1e100);
  space.contrast = number<double>(document, "contrast", 0, 1e100);
  space.total_variance = number<double>(document, "total_variance", 5e-324, 1e300);
  archive::items(document, "variances").get_to(space.variances);
  check(std::ranges::all_of(space.variances, [](double value) { return value > 0; }), "variances");
  archive::items(document, "training_squares").get_to(space.training_squares);
  check(std::ranges::is_sorted(space.training_squares), "training_squares");
  const Index pixels = area(space.size) * space.bands;
  space.mean = matrix_from(document, "mean", {1, pixels});
  space.components = matrix_from(document, "components", {std::ssize(space.variances), pixels});
  check(magnitude(space.components) < 1.01, "components");
  return space;
}

Saved model_from(const Json& document) {
  archive::require_kind(document, "eigenfaces");
  Saved model;
  const Json& options = document.at("options");
  check(options.at("n_components").is_number_integer(), "n_components");
  model.options.n_components = options.at("n_components").get<Index>();
  if (options.contains("variance_share"))
    model.options.variance_share = number<double>(options, "variance_share", 0, 1);
  options.at("normalize").get_to(model.options.normalize);
  options.at("color").get_to(model.options.color);
  model.space = std::make_shared<const FaceSpace>(space_from(document, model.options.color));
  if (const auto names = document.at("labels").get<std::vector<std::string>>(); !names.empty()) {
    model.gallery.add(
        matrix_from(document, "weights", {std::ssize(names), model.space->components.rows()}),
        names);
  }
  model.calibration = archive::calibration_from(document.at("calibration"));
  document.at("metadata").get_to(model.metadata);
  return model;
}

}  // namespace

std::string encode(const Saved& model) {
  const auto& [shared, gallery, calibration, options, metadata] = model;
  const FaceSpace& space = *shared;
  Json document = {
      {"kind", "eigenfaces"},
      {"options",
       {{"n_components", options.n_components},
        {"normalize", options.normalize},
        {"color", options.color}}},
      {"height", space.size.rows},
      {"width", space.size.columns},
      {"bands", space.bands},
      {"brightness", space.brightness},
      {"contrast", space.contrast},
      {"variances", space.variances},
      {"total_variance", space.total_variance},
      {"training_squares", space.training_squares},
      {"labels", Json::array()},
      {"calibration", archive::to_json(calibration)},
      {"metadata", metadata},
  };
  document["mean"] = archive::to_json(space.mean);
  document["components"] = archive::to_json(space.components);
  if (options.variance_share) document["options"]["variance_share"] = *options.variance_share;
  for (const std::size_t label : gallery.labels)
    document["labels"].push_back(gallery.classes[label]);
  if (!gallery.labels.empty()) document["weights"] = archive::to_json(gallery.weights);
  return archive::pack(document, Eigenfaces::format_version);
}

Saved decode(std::string_view bytes, std::string_view source) {
  return archive::decode(bytes, source, model_from);
}

}  // namespace corrfilt::eigenfaces
