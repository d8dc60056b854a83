# One Clang build with AddressSanitizer, UndefinedBehaviorSanitizer and libFuzzer's coverage. It is
# also the check that the library builds shared and without OpenMP. Use it as an initial cache:
#   cmake -C cmake/Sanitize.cmake -S . -B build/sanitize -DCMAKE_CXX_COMPILER=clang++

# Tracing every comparison would slow the hot loops, and the fuzzer's mutator does not need it.
string(JOIN " " flags -O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all
       -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-coverage=trace-cmp
       -D_GLIBCXX_ASSERTIONS)
set(CMAKE_BUILD_TYPE Sanitize CACHE STRING "")
set(CMAKE_CXX_FLAGS_SANITIZE ${flags} CACHE STRING "")
set(BUILD_SHARED_LIBS ON CACHE BOOL "")
set(CMAKE_DISABLE_FIND_PACKAGE_OpenMP ON CACHE BOOL "")
set(CORRFILT_TESTS ON CACHE BOOL "")
set(CORRFILT_FUZZ ON CACHE BOOL "")
