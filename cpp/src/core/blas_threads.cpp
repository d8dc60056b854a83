#include "core/blas_threads.hpp"

#include <dlfcn.h>

#include <string>

#include "core/lapack_routines.hpp"
#include "core/threads.hpp"

namespace corrfilt {
namespace {

thread_local bool uses_pool = false;

/// The controls of OpenBLAS's own thread pool, if that is the BLAS in use and it has one.
struct OpenBlasPool {
  int (*get_size)() = nullptr;
  void (*set_size)(int) = nullptr;
  int holders = 0;
  int usual_size = 1;

  OpenBlasPool() {
    Dl_info place{};
    dladdr(reinterpret_cast<void*>(lapack_routines().dsyrk), &place);
    void* library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    for (const std::string prefix : {"scipy_openblas_", "openblas_"}) {
      const auto find = [&](const char* name) {
        return dlsym(library != nullptr ? library : RTLD_DEFAULT, (prefix + name).c_str());
      };
      constexpr int pthreads = 1;
      const auto threading = reinterpret_cast<int (*)()>(find("get_parallel"));
      if (threading == nullptr || threading() != pthreads) continue;
      get_size = reinterpret_cast<int (*)()>(find("get_num_threads"));
      set_size = reinterpret_cast<void (*)(int)>(find("set_num_threads"));
      return;
    }
  }
};

OpenBlasPool& pool() {
  static OpenBlasPool found;
  return found;
}

bool can_limit() { return !uses_pool && pool().set_size != nullptr; }

}  // namespace

BlasLimit::BlasLimit(Index threads) : is_active_(can_limit()) {
  if (!is_active_) return;
  const auto lock = lock_shared_state();
  if (pool().holders++ == 0) pool().usual_size = pool().get_size();
  if (threads < pool().get_size()) pool().set_size(static_cast<int>(threads));
  uses_pool = pool().get_size() > 1;
}

BlasLimit BlasLimit::for_order(Index order) {
  return BlasLimit(order > largest_serial_order ? available_threads() : 1);
}

BlasLimit::~BlasLimit() {
  if (!is_active_) return;
  uses_pool = false;
  const auto lock = lock_shared_state();
  if (--pool().holders == 0) pool().set_size(pool().usual_size);
}

Index blas_workers() { return can_limit() ? available_threads() : 1; }

void parallel_blas(Index count, double nanoseconds, const std::function<void(Index)>& task) {
  const BlasLimit serial(1);
  parallel_for(count, blas_workers() > 1 ? nanoseconds : 0, task);
}

}  // namespace corrfilt
