#pragma once

#include <utility>

namespace corrfilt {

/// While this lives, calls from the creating thread use at most `most` threads. Jobs that run side
/// by side share the processor out with it.
class ThreadLimit {
 public:
  explicit ThreadLimit(int most) : outer_(std::exchange(limit, most)) {}
  ~ThreadLimit() { limit = outer_; }
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

  static int applied_to(int threads) { return limit > 0 && limit < threads ? limit : threads; }

 private:
  static inline thread_local int limit = 0;
  int outer_;
};

}  // namespace corrfilt
