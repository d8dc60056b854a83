#pragma once

#include <functional>
#include <string_view>

namespace corrfilt {

std::string_view version();

/// The vector kernels in use: "avx512", "avx2" or "baseline". They are the best that the processor
/// runs, unless the environment variable CORRFILT_INSTRUCTION_SET names a lesser set.
std::string_view instruction_set();

/// Sets the number of threads for the whole process; 0 follows OpenMP's own setting again.
/// Results do not depend on it.
void set_num_threads(int count);
int get_num_threads();

/// FFTW's planner is not thread-safe. A program that also plans with the same copy of FFTW passes
/// its own lock here, before its first use of corrfilt.
void set_fftw_planner_lock(std::function<void()> lock, std::function<void()> unlock);

/// While this lives, long calls made by the creating thread run `check` on that thread about 20
/// times a second. Whatever `check` throws ends the call and reaches its caller.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<void()> check);
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  std::function<void()> check_;
  const std::function<void()>* outer_;
};

}  // namespace corrfilt
