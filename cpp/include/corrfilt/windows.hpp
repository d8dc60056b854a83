#pragma once

// Scenes that are never in memory at once: images that are read in windows, and sequences.

#include <corrfilt/detector.hpp>
#include <functional>
#include <optional>
#include <vector>

namespace corrfilt {

struct WindowOptions {
  /// The rows and columns that are stored together, such as a tile or a strip. Windows start at
  /// multiples of them where they can, so that few are decoded twice.
  Shape block = {1, 1};
  /// About how many pixels a window has, without its margin. Large objects get more.
  Index pixels = Index{1} << 23;
};

/// A window, and the shape of the pixels that it needs from its `row` and `column` on.
struct SizedWindow : Window {
  Shape shape;
};

/// Windows that answer for each pixel of a scene once, row by row, for Detector::candidates().
/// `margin` is from Detector::margin().
std::vector<SizedWindow> cut_into_windows(Shape scene, Index margin,
                                          const WindowOptions& options = {});

/// Gives the pixels of that shape whose first is (row, column). They lie inside the scene, and need
/// last only until the next call.
using WindowReader = std::function<ImageView(Index row, Index column, Shape shape)>;

/// What Detector::detect() would find in the whole scene. `read` is called on this thread alone,
/// while others scan. A mask has the scene's shape, and windows that it hides are not read.
Detections detect_in_windows(const Detector& detector, Shape scene, const WindowReader& read,
                             const DetectOptions& options = {}, const WindowOptions& windows = {});

/// Gives the next frame, which need last only until the next call, or nothing at the end.
using FrameReader = std::function<std::optional<ImageView>()>;
/// Takes a frame's number from 0, its pixels, and what was found in it.
using FrameHandler = std::function<void(Index frame, const ImageView& pixels, Detections found)>;

/// Scans frames while the next are read. Both functions are called on this thread alone, and
/// results come in order. If `read` or a scan throws, the frames before it are handled first.
void detect_sequence(const Detector& detector, const FrameReader& read, const FrameHandler& handle,
                     const DetectOptions& options = {});

}  // namespace corrfilt
