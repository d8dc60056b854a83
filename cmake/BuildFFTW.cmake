# Builds FFTW::double and FFTW::float from the release in `source`. FFTW's own CMake files would
# let AVX into all of its code, and have no NEON; its configure script would need make.

enable_language(C)

set(simd_sets "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  set(simd_sets sse2 avx)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(simd_sets neon)
endif()

set(folders api kernel reodft simd-support dft dft/scalar dft/scalar/codelets rdft rdft/scalar
            rdft/scalar/r2cb rdft/scalar/r2cf rdft/scalar/r2r)
set(simd_definitions "")
foreach(simd IN LISTS simd_sets)
  list(APPEND folders dft/simd/${simd} rdft/simd/${simd})
  string(TOUPPER HAVE_${simd} definition)
  list(APPEND simd_definitions ${definition}=1)
endforeach()
list(TRANSFORM folders REPLACE "(.+)" "${source}/\\1/*.c")
file(GLOB files ${folders})
file(GLOB avx_files ${source}/dft/simd/avx/*.c ${source}/rdft/simd/avx/*.c)
set_source_files_properties(${avx_files} PROPERTIES COMPILE_OPTIONS -mavx)

file(CONFIGURE OUTPUT ${source}/config.h CONTENT [[
#define PACKAGE "fftw"
#define PACKAGE_VERSION "3.3.10"
#define VERSION PACKAGE_VERSION
#define FFTW_CC "cc"
#define CODELET_OPTIM ""
#define DISABLE_FORTRAN 1
#define WITH_OUR_MALLOC 1
#define HAVE_ALLOCA 1
#define HAVE_STDINT_H 1
#define HAVE_UINTPTR_T 1
#define HAVE_SYS_TIME_H 1
#define HAVE_GETTIMEOFDAY 1
#define HAVE_SNPRINTF 1
#define HAVE_DECL_SINL 1
#define HAVE_DECL_COSL 1
#define SIZEOF_FLOAT __SIZEOF_FLOAT__
#define SIZEOF_DOUBLE __SIZEOF_DOUBLE__
#define SIZEOF_VOID_P __SIZEOF_POINTER__
#define SIZEOF_UNSIGNED_INT __SIZEOF_INT__
#define SIZEOF_UNSIGNED_LONG __SIZEOF_LONG__
#define SIZEOF_UNSIGNED_LONG_LONG __SIZEOF_LONG_LONG__
]])

foreach(precision double float)
  set(target corrfilt_fftw_${precision})
  add_library(${target} STATIC ${files})
  add_library(FFTW::${precision} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME fftw_${precision} C_STANDARD 11)
  target_include_directories(${target} PRIVATE ${source})
  target_include_directories(${target} SYSTEM INTERFACE $<BUILD_INTERFACE:${source}/api>)
  target_compile_definitions(${target} PRIVATE ${simd_definitions}
                                               $<$<STREQUAL:${precision},float>:FFTW_SINGLE=1>)
  # Without `linux`, FFTW takes NEON for granted, where it would try a 32-bit instruction.
  target_compile_options(${target} PRIVATE -O2 -w -Ulinux -Uunix)
  list(APPEND built_libraries ${target})
endforeach()
