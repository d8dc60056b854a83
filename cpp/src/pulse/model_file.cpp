#include "pulse/model_file.hpp"

#include <array>

#include "archive/calibration.hpp"
#include "archive/reading.hpp"
#include "core/geometry.hpp"
#include "pulse/network.hpp"

namespace corrfilt::pulse {
namespace {

using archive::Json;
using archive::name_of;
using archive::named;
using archive::number;

constexpr std::array<std::string_view, 3> model_names = {"scm", "icm", "pcnn"};
constexpr std::array<std::string_view, 3> kind_names = {"time", "entropy", "deviation"};
constexpr std::array<std::string_view, 11> type_names = {"uint8",   "uint16",  "uint32", "uint64",
                                                         "int8",    "int16",   "int32",  "int64",
                                                         "float16", "float32", "float64"};

Saved model_from(const Json& document) {
  archive::require_kind(document, "pulse");
  Saved saved;
  auto& [kind, options, grid] = saved.options;
  kind = named<Kind>(document, "signature", kind_names);
  const Json& network = document.at("network");
  options.network.model = named<Model>(network, "model", model_names);
  for (const auto& [name, field] : constant_fields) network.at(name).get_to(options.network.*field);
  options.network.kernel = archive::image_from_json<double>(network.at("kernel"));
  options.steps = number<Index>(document, "steps", 1, 1e9);
  options.data_range = {document.at("low").get<double>(), document.at("high").get<double>()};
  if (document.contains("grid")) {
    grid = {number<Index>(document.at("grid"), "rows", 1, 1e9),
            number<Index>(document.at("grid"), "columns", 1, 1e9)};
  }
  check(saved.options);

  Learned& learned = saved.learned;
  learned.scaling.range = options.data_range;
  if (document.contains("learned_from")) {
    learned.scaling.learned_from = named<PixelType>(document, "learned_from", type_names);
    options.data_range.reset();
  }
  if (const auto names = document.at("labels").get<std::vector<std::string>>(); !names.empty()) {
    learned.gallery = {archive::matrix_from(document, "signatures",
                                            {std::ssize(names), area(grid) * options.steps}),
                       names};
  }
  learned.calibration = archive::calibration_from(document.at("calibration"));
  document.at("metadata").get_to(saved.metadata);
  return saved;
}

}  // namespace

std::string encode(const Learned& learned, const PulseSignatureOptions& options,
                   const Metadata& metadata) {
  const auto& [scaling, gallery, calibration] = learned;
  const Network& network = options.pulses.network;
  const auto [low, high] = scaling.range.value_or(Range{});
  Json document = {
      {"kind", "pulse"},
      {"signature", name_of(options.kind, kind_names)},
      {"network",
       {{"model", name_of(network.model, model_names)},
        {"kernel", archive::to_json(network.kernel)}}},
      {"steps", options.pulses.steps},
      {"grid", {{"rows", options.grid.rows}, {"columns", options.grid.columns}}},
      {"low", low},
      {"high", high},
      {"labels", Json::array()},
      {"calibration", archive::to_json(calibration)},
      {"metadata", metadata},
  };
  for (const auto& [name, field] : constant_fields) document["network"][name] = network.*field;
  if (scaling.learned_from) document["learned_from"] = name_of(*scaling.learned_from, type_names);
  for (const std::size_t label : gallery.labels)
    document["labels"].push_back(gallery.classes[label]);
  if (!gallery.labels.empty()) document["signatures"] = archive::to_json(gallery.signatures);
  return archive::pack(document, PulseSignature::format_version);
}

Saved decode(std::string_view bytes, std::string_view source) {
  return archive::decode(bytes, source, model_from);
}

}  // namespace corrfilt::pulse
