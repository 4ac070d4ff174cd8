// Abseil's binary is not instrumented, so ThreadSanitizer cannot see its mutexes lock. The linker
// sends roam's calls through these wrappers, which tell it.

#include <sanitizer/tsan_interface.h>

#include "absl/synchronization/mutex.h"

#define ROAM_REAL(symbol) asm("__real_" symbol)
#define ROAM_WRAPPER(symbol) asm("__wrap_" symbol)

using Timeout = absl::synchronization_internal::KernelTimeout;

void RealLock(absl::Mutex*) ROAM_REAL(ROAM_LOCK);
void RealUnlock(absl::Mutex*) ROAM_REAL(ROAM_UNLOCK);
void RealRelease(absl::Mutex**) ROAM_REAL(ROAM_RELEASE);
bool RealAwait(absl::Mutex*, const absl::Condition&, Timeout) ROAM_REAL(ROAM_AWAIT);

void Lock(absl::Mutex* mutex) ROAM_WRAPPER(ROAM_LOCK);
void Unlock(absl::Mutex* mutex) ROAM_WRAPPER(ROAM_UNLOCK);
// A ReleasableMutexLock is a pointer to its mutex.
void Release(absl::Mutex** lock) ROAM_WRAPPER(ROAM_RELEASE);
bool Await(absl::Mutex* mutex, const absl::Condition& condition, Timeout timeout)
    ROAM_WRAPPER(ROAM_AWAIT);

void Lock(absl::Mutex* mutex) {
  __tsan_mutex_pre_lock(mutex, 0);
  RealLock(mutex);
  __tsan_mutex_post_lock(mutex, 0, 0);
}

void Unlock(absl::Mutex* mutex) {
  __tsan_mutex_pre_unlock(mutex, 0);
  RealUnlock(mutex);
  __tsan_mutex_post_unlock(mutex, 0);
}

void Release(absl::Mutex** lock) {
  absl::Mutex* mutex = *lock;
  __tsan_mutex_pre_unlock(mutex, 0);
  RealRelease(lock);
  __tsan_mutex_post_unlock(mutex, 0);
}

bool Await(absl::Mutex* mutex, const absl::Condition& condition, Timeout timeout) {
  __tsan_mutex_pre_unlock(mutex, 0);
  __tsan_mutex_post_unlock(mutex, 0);
  __tsan_mutex_pre_lock(mutex, 0);
  const bool holds = RealAwait(mutex, condition, timeout);
  __tsan_mutex_post_lock(mutex, 0, 0);
  return holds;
}

// Under ThreadSanitizer the header expects this of the binary.
#ifdef ABSL_HAVE_THREAD_SANITIZER
void absl::Mutex::Dtor() {}
#endif

// Nor can it see how gRPC, MuJoCo and LibTorch order their own work. Abseil's mutexes do not tell
// when they are destroyed, so a reused address would pass for a change in the order of locking.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __tsan_default_options() {
  return "ignore_noninstrumented_modules=1:detect_deadlocks=0";
}

// In both places, gRPC reads what its binary handed over from another of its threads.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __tsan_default_suppressions() {
  return "race:grpc::internal::CallOpClientRecvStatus::FinishOp\nrace:GracefulGoaway::OnPingAck";
}
