#include <atomic>
#include <chrono>
#include <mutex>

#include "helpers.hpp"

namespace corrfilt::test {

TEST_CASE("results do not depend on the number of threads") {
  const auto image = noise<float>({500, 700}, 0);
  const ImageView pattern = image.view().crop(0, 0, 31, 40);
  set_num_threads(1);
  const auto alone = match_template(image, pattern);
  set_num_threads(5);
  CHECK(same_pixels(match_template(image, pattern), alone));
  set_num_threads(0);
}

TEST_CASE("what an interrupt check throws reaches the caller") {
  struct Stop {};
  const auto image = noise<float>({500, 700}, 0);
  const InterruptScope scope([] { throw Stop{}; });
  const auto scan_for_long = [&] {
    for (int i = 0; i < 100000; ++i) correlate(image, image.view().crop(0, 0, 20, 20));
  };
  CHECK_THROWS_AS(scan_for_long(), Stop);
}

TEST_CASE("the host's lock is held while FFTW plans") {
  static std::mutex mutex;
  static std::atomic<int> uses = 0;
  set_fftw_planner_lock([] { mutex.lock(), ++uses; }, [] { mutex.unlock(); });
  const auto image = noise<double>({59, 61}, 0);
  const ImageView view = image;
  filters::mace({&view, 1});
  CHECK(uses > 0);
}

}  // namespace corrfilt::test
