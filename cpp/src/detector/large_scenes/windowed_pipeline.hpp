#pragma once

#include <atomic>
#include <condition_variable>
#include <corrfilt/image.hpp>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace corrfilt::detector {

/// Runs jobs side by side while its own thread fetches more. They share that thread's threads.
class Pipeline {
 public:
  struct Job {
    std::function<void()> work;    ///< On any thread.
    std::function<void()> finish;  ///< On the pipeline's own, in order.
    Index bytes = 0;               ///< That it holds until then.
  };

  /// Takes jobs until there is none. The first error is thrown once the jobs before it finished.
  static void run(int most_at_once, const std::function<std::optional<Job>()>& next);

  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

 private:
  Pipeline(int threads, int at_once) : threads_(threads), at_once_(at_once) {}

  void start(Job job);
  void finish_oldest();
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] bool is_oldest_done() const;
  void serve();

  int threads_;
  int at_once_;
  std::deque<std::pair<Job, std::future<void>>> started_;
  Index bytes_ = 0;
  /// The unfinished jobs, and one for the fetching until it has ended.
  std::atomic<int> busy_ = 1;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> waiting_;
  std::vector<std::thread> workers_;
};

}  // namespace corrfilt::detector
