#pragma once

#include <corrfilt/image.hpp>
#include <functional>

// BLAS may have threads of its own. Its idle threads and OpenMP's both spin, so that each change
// from one pool to the other costs milliseconds, and it may deadlock in a parallel loop.

namespace corrfilt {

/// Above this order, a factorisation is long enough for BLAS's own threads to pay.
constexpr Index largest_serial_order = 1000;

/// Ctrl-C waits for a call to BLAS, so a longer product is made in pieces.
constexpr double longest_call_nanoseconds = 2e8;

/// Holds OpenBLAS's own pool to at most so many threads, process-wide, while any of these lives.
/// One that allows several also keeps this thread's BLAS work in that pool until it ends.
class BlasLimit {
 public:
  explicit BlasLimit(Index threads);
  /// One thread, or as many as we have, for factorising a matrix of this order.
  static BlasLimit for_order(Index order);
  BlasLimit(const BlasLimit&) = delete;
  BlasLimit& operator=(const BlasLimit&) = delete;
  ~BlasLimit();

 private:
  bool is_active_;
};

/// The threads that parallel_blas() would use here. It is 1 if BLAS uses its own.
Index blas_workers();

/// parallel_for() for tasks that call BLAS or LAPACK.
void parallel_blas(Index count, double nanoseconds, const std::function<void(Index)>& task);

}  // namespace corrfilt
