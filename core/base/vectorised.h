#pragma once

#include "absl/base/config.h"

// Compiles a function for several instruction sets. Its loops must not add across elements, so that
// every clone rounds alike.
#ifdef ABSL_HAVE_THREAD_SANITIZER
#define ROAM_VECTORISED  // A clone is chosen before the sanitizer has started, which crashes.
#else
#define ROAM_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#endif
