#pragma once

namespace corrfilt {

/// The Fortran routines that the library uses, with 32-bit integers. None is an eigensolver.
struct LapackRoutines {
  using Flag = const char*;
  using Count = const int*;
  using In = const double*;

  void (*dgemv)(Flag trans, Count m, Count n, In alpha, In a, Count lda, In x, Count incx, In beta,
                double* y, Count incy);
  void (*dsymv)(Flag uplo, Count n, In alpha, In a, Count lda, In x, Count incx, In beta, double* y,
                Count incy);
  void (*dgemm)(Flag transa, Flag transb, Count m, Count n, Count k, In alpha, In a, Count lda,
                In b, Count ldb, In beta, double* c, Count ldc);
  void (*dsyrk)(Flag uplo, Flag trans, Count n, Count k, In alpha, In a, Count lda, In beta,
                double* c, Count ldc);
  void (*ssyrk)(Flag uplo, Flag trans, Count n, Count k, const float* alpha, const float* a,
                Count lda, const float* beta, float* c, Count ldc);
  void (*dsymm)(Flag side, Flag uplo, Count m, Count n, In alpha, In a, Count lda, In b, Count ldb,
                In beta, double* c, Count ldc);
  void (*dsyr2k)(Flag uplo, Flag trans, Count n, Count k, In alpha, In a, Count lda, In b,
                 Count ldb, In beta, double* c, Count ldc);
  void (*dtrsm)(Flag side, Flag uplo, Flag transa, Flag diag, Count m, Count n, In alpha, In a,
                Count lda, double* b, Count ldb);
  void (*dtrsv)(Flag uplo, Flag trans, Flag diag, Count n, In a, Count lda, double* x, Count incx);
  void (*dpotrf)(Flag uplo, Count n, double* a, Count lda, int* info);
  void (*dsysv)(Flag uplo, Count n, Count nrhs, double* a, Count lda, int* ipiv, double* b,
                Count ldb, double* work, Count lwork, int* info);
  void (*dsygst)(Count itype, Flag uplo, Count n, double* a, Count lda, In b, Count ldb, int* info);
  void (*dlatrd)(Flag uplo, Count n, Count nb, double* a, Count lda, double* e, double* tau,
                 double* w, Count ldw);
  void (*dsytrd)(Flag uplo, Count n, double* a, Count lda, double* d, double* e, double* tau,
                 double* work, Count lwork, int* info);
};

/// Calls X(SciPy's module, name, the number of its flags) for each.
#define CORRFILT_LAPACK_ROUTINES(X) \
  X(blas, dgemv, 1)                 \
  X(blas, dsymv, 1)                 \
  X(blas, dgemm, 2)                 \
  X(blas, dsyrk, 2)                 \
  X(blas, ssyrk, 2)                 \
  X(blas, dsymm, 2)                 \
  X(blas, dsyr2k, 2)                \
  X(blas, dtrsm, 4)                 \
  X(blas, dtrsv, 3)                 \
  X(lapack, dpotrf, 1)              \
  X(lapack, dsysv, 1)               \
  X(lapack, dsygst, 1)              \
  X(lapack, dlatrd, 1)              \
  X(lapack, dsytrd, 1)

/// Defined by lapack_system.cpp in a C++ build, and by the bindings, from SciPy, in Python's.
const LapackRoutines& lapack_routines();

}  // namespace corrfilt
