#include "core/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <corrfilt/runtime.hpp>
#include <exception>
#include <optional>
#include <utility>

#include "core/errors.hpp"
#include "core/thread_limit.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace corrfilt {
namespace {

constexpr double nanoseconds_per_thread = 15e3;
constexpr int most_threads = 1024;
constexpr std::chrono::milliseconds interrupt_period{50};

std::atomic<int> chosen_threads = 0;
std::mutex shared_state;
thread_local bool inside_loop = false;
thread_local const std::function<void()>* interrupt_check = nullptr;
thread_local std::optional<std::chrono::steady_clock::time_point> last_check;

int place_in_team() {
#ifdef _OPENMP
  return omp_get_thread_num();
#else
  return 0;
#endif
}

void before_fork() {
  // In a child, libgomp would wait for threads that were not copied. This ends those of the
  // forking thread; parent and child start new ones when they next need them.
#if defined(_OPENMP) && !defined(KMP_VERSION_MAJOR)
  omp_pause_resource_all(omp_pause_soft);
#endif
  shared_state.lock();
}

void after_fork() { shared_state.unlock(); }

[[maybe_unused]] const int fork_handlers = pthread_atfork(before_fork, after_fork, after_fork);

}  // namespace

void set_num_threads(int count) {
  require(count >= 0 && count <= most_threads, "the number of threads is ", count,
          " but must be from 1 to ", most_threads, ", or 0 to follow OpenMP");
  chosen_threads = count;
}

int get_num_threads() {
#ifdef _OPENMP
  const int chosen = chosen_threads;
  return ThreadLimit::applied_to(chosen > 0 ? chosen : omp_get_max_threads());
#else
  return 1;
#endif
}

InterruptScope::InterruptScope(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(interrupt_check, &check_)) {
  last_check.reset();
}

InterruptScope::~InterruptScope() { interrupt_check = outer_; }

void poll_interrupt() {
  if (interrupt_check == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  if (!last_check) last_check = now;
  if (now - *last_check < interrupt_period) return;
  last_check = now;
  (*interrupt_check)();
}

Index available_threads() { return inside_loop ? 1 : get_num_threads(); }

std::unique_lock<std::mutex> lock_shared_state() { return std::unique_lock(shared_state); }

void detail::run_tasks(Index count, double nanoseconds, const std::function<void(Index)>& task) {
  if (count < 2 || nanoseconds < 2 * nanoseconds_per_thread || available_threads() == 1) {
    for (Index index = 0; index < count; ++index) {
      if (index > 0) poll_interrupt();
      task(index);
    }
    return;
  }

  std::atomic<Index> next = 0;
  std::atomic_flag failed;
  std::exception_ptr error;
  // The team keeps its full size however few the tasks: libgomp ends threads that a team omits.
  // Few tasks always go to the same threads, since each keeps the memory that it has worked in.
#pragma omp parallel num_threads(get_num_threads())
  if (place_in_team() < count) {
    inside_loop = true;
    try {
      for (Index index = next++; index < count; index = next++) {
        task(index);
        poll_interrupt();
      }
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) error = std::current_exception();
    }
    inside_loop = false;
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace corrfilt
