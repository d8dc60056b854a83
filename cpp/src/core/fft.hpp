#pragma once

#include <compare>
#include <corrfilt/image.hpp>
#include <memory>

namespace corrfilt {

enum class FftKind : std::uint8_t { forward, backward, real_forward, real_backward };

/// A batch of one-dimensional transforms. Strides separate the elements of one transform and
/// distances the transforms; both count real or complex numbers, whichever that side holds.
struct FftLayout {
  FftKind kind;
  Index length;
  Index count;
  Index in_stride;
  Index in_distance;
  Index out_stride;
  Index out_distance;

  auto operator<=>(const FftLayout&) const = default;
};

/// Unscaled, out-of-place transforms. Complex numbers are pairs of T. Cheap to make and to copy,
/// and safe to share among threads.
template <Real T>
class Fft {
 public:
  explicit Fft(const FftLayout& layout);

  /// Both arrays must be aligned to 32 bytes. FftKind::real_backward overwrites its input.
  void operator()(const T* in, T* out) const;

 private:
  class Plan;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace corrfilt
