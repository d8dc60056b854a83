#include "archive/calibration.hpp"

#include <array>
#include <cmath>

#include "archive/reading.hpp"

namespace corrfilt::archive {
namespace {

constexpr std::array<std::pair<const char*, std::vector<double> Calibration::*>, 3> score_fields = {
    {
        {"known", &Calibration::known},
        {"strangers", &Calibration::strangers},
        {"false_claims", &Calibration::false_claims},
    }};

}  // namespace

Json to_json(const Calibration& calibration) {
  Json saved;
  for (const auto& [name, field] : score_fields) saved[name] = calibration.*field;
  if (calibration.accuracy) saved["accuracy"] = *calibration.accuracy;
  return saved;
}

Calibration calibration_from(const Json& saved) {
  Calibration calibration;
  for (const auto& [name, field] : score_fields) {
    std::vector<double>& scores = calibration.*field;
    saved.at(name).get_to(scores);
    check(std::ranges::all_of(scores, [](double score) { return std::isfinite(score); }) &&
              std::ranges::is_sorted(scores),
          name);
  }
  if (saved.contains("accuracy")) calibration.accuracy = number<double>(saved, "accuracy", 0, 1);
  return calibration;
}

}  // namespace corrfilt::archive
