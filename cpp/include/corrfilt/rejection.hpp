#pragma once

#include <optional>

namespace corrfilt {

/// When to answer "unknown". Give at most one; with none, every image gets a class.
struct Rejection {
  /// The share of images of the known classes to answer so.
  std::optional<double> unknown_rate = std::nullopt;
  /// The share of images of other classes that may get a label.
  std::optional<double> false_accept_rate = std::nullopt;
  /// The least score that gets a label.
  std::optional<double> threshold = std::nullopt;
};

}  // namespace corrfilt
