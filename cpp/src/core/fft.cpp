// The one file that sees FFTW.

#include "core/fft.hpp"

#include <fftw3.h>

#include <corrfilt/runtime.hpp>
#include <map>
#include <utility>

#include "core/errors.hpp"
#include "core/threads.hpp"

namespace corrfilt {
namespace {

constexpr std::size_t most_cached_plans = 256;

template <class T>
struct Fftw;

#define CORRFILT_FFTW_API(T, prefix)                                        \
  template <>                                                               \
  struct Fftw<T> {                                                          \
    using Plan = prefix##plan;                                              \
    using Complex = prefix##complex;                                        \
    static constexpr auto plan_complex = prefix##plan_guru64_dft;           \
    static constexpr auto plan_real_forward = prefix##plan_guru64_dft_r2c;  \
    static constexpr auto plan_real_backward = prefix##plan_guru64_dft_c2r; \
    static constexpr auto run_complex = prefix##execute_dft;                \
    static constexpr auto run_real_forward = prefix##execute_dft_r2c;       \
    static constexpr auto run_real_backward = prefix##execute_dft_c2r;      \
    static constexpr auto destroy = prefix##destroy_plan;                   \
  }

CORRFILT_FFTW_API(float, fftwf_);
CORRFILT_FFTW_API(double, fftw_);

struct HostLock {
  std::function<void()> acquire = [] {};
  std::function<void()> release = [] {};

  void lock() const { acquire(); }
  void unlock() const { release(); }
};

// Never destroyed, like the plans: static objects may still need them at exit.
HostLock& host_lock() {
  static auto* const lock = new HostLock;
  return *lock;
}

}  // namespace

void set_fftw_planner_lock(std::function<void()> lock, std::function<void()> unlock) {
  require(lock && unlock, "set_fftw_planner_lock needs both a lock and an unlock function");
  host_lock() = {std::move(lock), std::move(unlock)};
}

template <Real T>
class Fft<T>::Plan {
 public:
  explicit Plan(const FftLayout& layout) : kind_(layout.kind) {
    const fftw_iodim64 transform{layout.length, layout.in_stride, layout.out_stride};
    const fftw_iodim64 batch{layout.count, layout.in_distance, layout.out_distance};
    // FFTW_ESTIMATE plans at once, always alike, and looks only at the arrays' addresses.
    alignas(64) T in[2] = {};
    alignas(64) T out[2] = {};
    const std::lock_guard host(host_lock());
    const auto ours = lock_shared_state();
    if (kind_ == FftKind::real_forward) {
      plan_ = Api::plan_real_forward(1, &transform, 1, &batch, in, complex(out), FFTW_ESTIMATE);
    } else if (kind_ == FftKind::real_backward) {
      plan_ = Api::plan_real_backward(1, &transform, 1, &batch, complex(in), out, FFTW_ESTIMATE);
    } else {
      const int sign = kind_ == FftKind::forward ? FFTW_FORWARD : FFTW_BACKWARD;
      plan_ = Api::plan_complex(1, &transform, 1, &batch, complex(in), complex(out), sign,
                                FFTW_ESTIMATE);
    }
    if (plan_ == nullptr) throw std::runtime_error(text("FFTW cannot plan ", layout.length));
  }

  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  ~Plan() {
    const std::lock_guard host(host_lock());
    const auto ours = lock_shared_state();
    Api::destroy(plan_);
  }

  void run(T* in, T* out) const {
    if (kind_ == FftKind::real_forward) {
      Api::run_real_forward(plan_, in, complex(out));
    } else if (kind_ == FftKind::real_backward) {
      Api::run_real_backward(plan_, complex(in), out);
    } else {
      Api::run_complex(plan_, complex(in), complex(out));
    }
  }

 private:
  using Api = Fftw<T>;

  static auto* complex(T* pairs) { return reinterpret_cast<typename Api::Complex*>(pairs); }

  FftKind kind_;
  typename Api::Plan plan_ = nullptr;
};

template <Real T>
Fft<T>::Fft(const FftLayout& layout) {
  using Cache = std::map<FftLayout, std::shared_ptr<const Plan>>;
  static auto* const cache = new Cache;
  {
    const auto lock = lock_shared_state();
    if (const auto known = cache->find(layout); known != cache->end()) {
      plan_ = known->second;
      return;
    }
  }
  plan_ = std::make_shared<const Plan>(layout);
  Cache evicted;  // Outlives the lock, which its plans need for their destruction.
  const auto lock = lock_shared_state();
  if (cache->size() >= most_cached_plans) evicted.swap(*cache);
  cache->try_emplace(layout, plan_);
}

template <Real T>
void Fft<T>::operator()(const T* in, T* out) const {
  plan_->run(const_cast<T*>(in), out);
}

template class Fft<float>;
template class Fft<double>;

}  // namespace corrfilt
