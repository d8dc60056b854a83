#pragma once

#include <corrfilt/image.hpp>
#include <functional>

// BLAS may have threads of its own. Its idle threads and OpenMP's both spin, so that each change
// from one pool to the other costs milliseconds, and it may deadlock in a parallel loop.

namespace corrfilt {

/// Holds OpenBLAS's own pool to at most so many threads, process-wide, while any of these lives.
class BlasLimit {
 public:
  explicit BlasLimit(Index threads);
  /// As many of ours as pay for a job that takes one of them so long.
  static BlasLimit for_job(double nanoseconds);
  BlasLimit(const BlasLimit&) = delete;
  BlasLimit& operator=(const BlasLimit&) = delete;
  ~BlasLimit();
};

/// False for any other BLAS.
bool can_limit_blas();

/// parallel_for() for tasks that call BLAS or LAPACK. If that cannot be held to one thread, the
/// tasks run in turn and it uses its own.
void parallel_blas(Index count, double nanoseconds, const std::function<void(Index)>& task);

}  // namespace corrfilt
