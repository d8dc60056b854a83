#pragma once

#include <corrfilt/image.hpp>
#include <span>
#include <vector>

namespace corrfilt {

/// When a detection hits a true box. Each is taken as it is turned.
enum class HitRule : std::uint8_t {
  overlap,  ///< Their intersection over union is at least `min_overlap`.
  centre,   ///< Its centre is in the ellipse about the true centre whose half-axes are a quarter of
            ///< the true size, and its width is within a quarter of the true one.
};

struct EvaluationOptions {
  HitRule rule = HitRule::overlap;
  double min_overlap = 0.5;
};

struct GroupedBox {
  Index group = 0;  ///< Only boxes of one group can match: use one for each image and label.
  Box box;
  double score = 0;  ///< Not used for true boxes.
  double angle = 0;  ///< Turns the box about its centre, in degrees counter-clockwise.
};

/// What the detections down to one score achieve.
struct OperatingPoint {
  double score = 0;
  double precision = 0;
  double recall = 0;
};

/// A ratio of nothing to nothing counts as 1.
struct Evaluation {
  double average_precision = 0;  ///< The mean, over true boxes, of the precision at each one's hit.
  double precision = 0;
  double recall = 0;
  double f1 = 0;
  Index hits = 0;
  Index false_alarms = 0;
  Index misses = 0;
  std::vector<OperatingPoint> curve;  ///< One for each detection, best first.
};

/// Takes the detections best first. Each claims the true box that it fits best among those left.
Evaluation evaluate(std::span<const GroupedBox> found, std::span<const GroupedBox> truth,
                    const EvaluationOptions& options = {});

}  // namespace corrfilt
