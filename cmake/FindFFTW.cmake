# Defines FFTW::double and FFTW::float. Static libraries come first: linked with hidden symbols,
# they cannot be taken over by another library that exports FFTW's names, as MKL does.

find_path(FFTW_INCLUDE_DIR fftw3.h)
find_library(FFTW_DOUBLE_LIBRARY NAMES libfftw3.a fftw3)
find_library(FFTW_FLOAT_LIBRARY NAMES libfftw3f.a fftw3f)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(FFTW REQUIRED_VARS FFTW_DOUBLE_LIBRARY FFTW_FLOAT_LIBRARY
                                                     FFTW_INCLUDE_DIR)

if(FFTW_FOUND AND NOT TARGET FFTW::double)
  foreach(precision double float)
    string(TOUPPER ${precision} upper)
    add_library(FFTW::${precision} UNKNOWN IMPORTED)
    set_target_properties(
      FFTW::${precision} PROPERTIES IMPORTED_LOCATION "${FFTW_${upper}_LIBRARY}"
                                    INTERFACE_INCLUDE_DIRECTORIES "${FFTW_INCLUDE_DIR}")
  endforeach()
endif()
