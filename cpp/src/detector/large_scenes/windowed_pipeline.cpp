#include "detector/large_scenes/windowed_pipeline.hpp"

#include <algorithm>
#include <chrono>
#include <corrfilt/runtime.hpp>
#include <stdexcept>

#include "core/thread_limit.hpp"
#include "core/threads.hpp"

namespace corrfilt::detector {
namespace {

constexpr Index most_bytes = Index{96} << 20;
constexpr std::chrono::milliseconds interrupt_period{50};

}  // namespace

void Pipeline::run(int most_at_once, const std::function<std::optional<Job>()>& next) {
  const auto threads = static_cast<int>(available_threads());
  Pipeline pipeline(threads, std::min(threads, most_at_once));
  std::exception_ptr error;
  for (;;) {
    while (pipeline.is_full() || pipeline.is_oldest_done()) pipeline.finish_oldest();
    poll_interrupt();
    std::optional<Job> job;
    try {
      job = next();
    } catch (...) {
      error = std::current_exception();
    }
    if (!job) break;
    pipeline.start(std::move(*job));
  }
  --pipeline.busy_;
  while (!pipeline.started_.empty()) pipeline.finish_oldest();
  if (error) std::rethrow_exception(error);
}

Pipeline::~Pipeline() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  changed_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void Pipeline::start(Job job) {
  if (threads_ == 1) {
    job.work();
    job.finish();
    return;
  }
  std::packaged_task<void()> task(std::move(job.work));
  bytes_ += job.bytes;
  started_.emplace_back(std::move(job), task.get_future());
  const int jobs = busy_++;
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(task));
  }
  changed_.notify_one();
  if (std::ssize(workers_) < std::min(jobs, at_once_)) workers_.emplace_back([this] { serve(); });
}

void Pipeline::finish_oldest() {
  auto& [job, done] = started_.front();
  while (done.wait_for(interrupt_period) != std::future_status::ready) poll_interrupt();
  done.get();
  job.finish();
  bytes_ -= job.bytes;
  started_.pop_front();
}

bool Pipeline::is_full() const {
  return std::ssize(started_) > at_once_ + 1 || (started_.size() > 1 && bytes_ > most_bytes);
}

bool Pipeline::is_oldest_done() const {
  return !started_.empty() &&
         started_.front().second.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
}

void Pipeline::serve() {
  const InterruptScope interrupts([this] {
    if (stopped_) throw std::runtime_error("the scan was given up");
  });
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopped_ || !waiting_.empty(); });
    if (stopped_) return;
    std::packaged_task<void()> task = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    const ThreadLimit share(threads_ / std::min<int>(busy_, at_once_));
    task();
    --busy_;
  }
}

}  // namespace corrfilt::detector
