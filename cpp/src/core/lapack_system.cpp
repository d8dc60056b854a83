#include <cstddef>
#include <utility>

#include "core/lapack_routines.hpp"

namespace {

template <std::size_t>
using Length = std::size_t;

/// Fortran takes the length of each flag after the other arguments.
template <class Pointer, class Flags>
struct Fortran;

template <class... Arguments, std::size_t... Flag>
struct Fortran<void (*)(Arguments...), std::index_sequence<Flag...>> {
  using Routine = void(Arguments..., Length<Flag>...);

  template <Routine* Callee>
  static void call(Arguments... arguments) {
    Callee(arguments..., Length<Flag>{1}...);
  }
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define CORRFILT_FORTRAN(name, flags) \
  Fortran<decltype(corrfilt::LapackRoutines::name), std::make_index_sequence<flags>>
#define CORRFILT_DECLARE(module, name, flags) CORRFILT_FORTRAN(name, flags)::Routine name##_;
#define CORRFILT_ENTRY(module, name, flags) .name = CORRFILT_FORTRAN(name, flags)::call<name##_>,
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
CORRFILT_LAPACK_ROUTINES(CORRFILT_DECLARE)
}

const corrfilt::LapackRoutines& corrfilt::lapack_routines() {
  static constexpr LapackRoutines routines{CORRFILT_LAPACK_ROUTINES(CORRFILT_ENTRY)};
  return routines;
}
