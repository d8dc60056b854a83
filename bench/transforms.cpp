// Times a scan on one thread, and then its calls of FFTW alone. The linker routes those calls
// through this file, which notes them down to replay them.

#include <algorithm>
#include <chrono>
#include <corrfilt/corrfilt.hpp>
#include <cstdint>
#include <fstream>
#include <functional>
#include <iostream>
#include <iterator>

namespace {

struct Call {
  void* plan;
  std::uintptr_t in;
  std::uintptr_t out;
};

std::vector<Call>* notes = nullptr;

double seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

extern "C" void __real_fftwf_execute_dft(void* plan, void* in, void* out);

extern "C" void __wrap_fftwf_execute_dft(void* plan, void* in, void* out) {
  if (notes != nullptr) {
    notes->push_back(
        {plan, reinterpret_cast<std::uintptr_t>(in), reinterpret_cast<std::uintptr_t>(out)});
  }
  __real_fftwf_execute_dft(plan, in, out);
}

int main(int count, char** arguments) {
  using namespace corrfilt;
  if (count != 6) {
    std::cerr << "usage: corrfilt_transforms MODEL|correlate|match_template RAW_BYTES ROWS COLUMNS "
                 "KERNEL_SIDE\n";
    return 2;
  }
  const std::string job = arguments[1];
  std::ifstream file(arguments[2], std::ios::binary);
  const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
  const ImageView scene(bytes.data(), std::stol(arguments[3]), std::stol(arguments[4]));
  const ImageView kernel = scene.crop(0, 0, std::stol(arguments[5]), std::stol(arguments[5]));
  Image<float> out(correlation_shape(scene.shape(), kernel.shape()));

  std::function<void()> scan = [&] { match_template(scene, kernel, out.pixels()); };
  if (job == "correlate") {
    scan = [&] { correlate(scene, std::span(&kernel, 1), out.pixels()); };
  } else if (job != "match_template") {
    scan = [&, detector = Detector::load(job)] { std::ignore = detector.detect(scene); };
  }
  set_num_threads(1);
  scan();
  std::vector<Call> calls;
  notes = &calls;
  scan();
  notes = nullptr;

  // The calls keep their alignment and their distances, and so their use of the caches.
  constexpr std::uintptr_t span = 16 << 20;
  std::vector<char> zeros(4 * span);
  char* start = zeros.data() + (span - reinterpret_cast<std::uintptr_t>(zeros.data()) % span);
  const auto replay = [&] {
    for (const Call& call : calls)
      __real_fftwf_execute_dft(call.plan, start + call.in % span, start + call.out % span);
  };
  std::vector<double> whole;
  std::vector<double> transforms;
  for (int round = 0; round < 31; ++round) {
    whole.push_back(seconds(scan));
    transforms.push_back(seconds(replay));
  }
  std::cout << calls.size() << ' ' << median(whole) << ' ' << median(transforms) << '\n';
}
