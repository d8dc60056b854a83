#include <cstddef>

#include "core/lapack.hpp"

// Fortran takes the length of each character argument after the others.
extern "C" {
void dsyrk_(const char*, const char*, const int*, const int*, const double*, const double*,
            const int*, const double*, double*, const int*, std::size_t, std::size_t);
void dpstrf_(const char*, const int*, double*, const int*, int*, int*, const double*, double*, int*,
             std::size_t);
void dpotrs_(const char*, const int*, const int*, const double*, const int*, double*, const int*,
             int*, std::size_t);
}

namespace corrfilt {

const LapackRoutines& lapack_routines() {
  static constexpr LapackRoutines routines{
      .dsyrk = [](auto... arguments) { dsyrk_(arguments..., 1, 1); },
      .dpstrf = [](auto... arguments) { dpstrf_(arguments..., 1); },
      .dpotrs = [](auto... arguments) { dpotrs_(arguments..., 1); },
  };
  return routines;
}

}  // namespace corrfilt
