#include "core/blas_threads.hpp"

#include <dlfcn.h>

#include <string>

#include "core/lapack_routines.hpp"
#include "core/threads.hpp"

namespace corrfilt {
namespace {

constexpr double least_nanoseconds_for_pool = 12e6;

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

}  // namespace

bool can_limit_blas() { return pool().set_size != nullptr; }

BlasLimit::BlasLimit(Index threads) {
  if (!can_limit_blas()) return;
  const auto lock = lock_shared_state();
  if (pool().holders++ == 0) pool().usual_size = pool().get_size();
  if (threads < pool().get_size()) pool().set_size(static_cast<int>(threads));
}

BlasLimit BlasLimit::for_job(double nanoseconds) {
  return BlasLimit(nanoseconds < least_nanoseconds_for_pool ? 1 : available_threads());
}

BlasLimit::~BlasLimit() {
  if (!can_limit_blas()) return;
  const auto lock = lock_shared_state();
  if (--pool().holders == 0) pool().set_size(pool().usual_size);
}

void parallel_blas(Index count, double nanoseconds, const std::function<void(Index)>& task) {
  const BlasLimit serial(1);
  parallel_for(count, can_limit_blas() ? nanoseconds : 0, task);
}

}  // namespace corrfilt
