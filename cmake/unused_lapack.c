// In the wheel, FAISS takes its matrix product from PyTorch, in place of 600 MB of MKL. It also
// names these routines, which PyTorch may not export and only the indexes that roam never builds
// call. The loader comes to this library last, so it stands in only for those that are missing.

#include <stdio.h>
#include <stdlib.h>

#define UNUSED(name)                                                        \
  void name(void) {                                                         \
    fputs("roam: FAISS called " #name ", which the wheel lacks\n", stderr); \
    abort();                                                                \
  }

UNUSED(dgesvd_)
UNUSED(dgetrf_)
UNUSED(dgetri_)
UNUSED(dsyev_)
UNUSED(sgelsd_)
UNUSED(sgeqrf_)
UNUSED(sgesvd_)
UNUSED(sgetrf_)
UNUSED(sgetri_)
UNUSED(sorgqr_)
UNUSED(ssyrk_)
