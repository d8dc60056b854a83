#pragma once

#include "archive/container.hpp"
#include "core/calibration.hpp"

namespace corrfilt::archive {

Json to_json(const Calibration& calibration);
Calibration calibration_from(const Json& saved);

}  // namespace corrfilt::archive
