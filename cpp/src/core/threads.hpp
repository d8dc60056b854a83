#pragma once

#include <corrfilt/image.hpp>
#include <functional>
#include <mutex>

namespace corrfilt {

namespace detail {
void run_tasks(Index count, double nanoseconds, const std::function<void(Index)>& task);
}

/// Calls task(0) to task(count - 1), on several threads if the estimated total time repays waking
/// them and no enclosing loop has them already. The first exception ends the loop and is rethrown.
template <class Task>
void parallel_for(Index count, double nanoseconds, const Task& task) {
  detail::run_tasks(count, nanoseconds, std::cref(task));
}

/// For tasks that are always worth sharing out.
template <class Task>
void parallel_for(Index count, const Task& task) {
  parallel_for(count, 1e9, task);
}

/// Lets an InterruptScope end a long loop. parallel_for() does so between its tasks.
void poll_interrupt();

/// The threads that a parallel loop started here would have.
Index available_threads();

/// Guards the library's caches and FFTW's planner. fork() waits for it, so that a child never
/// inherits it locked. Do nothing slow, and start no parallel loop, while holding it.
std::unique_lock<std::mutex> lock_shared_state();

}  // namespace corrfilt
