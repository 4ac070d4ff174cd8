# The tests that `./run sanitize` runs: those with threads, and those that feed decoders.
add_executable(sanitized_tests
  ../actor/server_pool_test.cc
  ../core/thread_pool_test.cc
  ../envserver/conformance_test.cc
  ../learner/engine_test.cc
  ../learner/fleet_test.cc
  ../learner/shard_board_test.cc)
target_link_libraries(sanitized_tests PRIVATE roam_testing roam_learner)

if(ROAM_SANITIZER STREQUAL address)
  target_sources(sanitized_tests PRIVATE ../envserver/mjcf_test.cc ../fuzz/decoders_test.cc)
  return()
endif()

function(wrap_abseil macro mangled_name)
  set(symbol _ZN4absl12lts_${absl_VERSION}${mangled_name})
  target_link_options(sanitized_tests PRIVATE LINKER:--wrap=${symbol})
  set_property(SOURCE thread_sanitizer.cc APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${symbol}")
endfunction()

target_sources(sanitized_tests PRIVATE thread_sanitizer.cc)
wrap_abseil(ROAM_LOCK 5Mutex4lockEv)
wrap_abseil(ROAM_UNLOCK 5Mutex6unlockEv)
wrap_abseil(ROAM_RELEASE 19ReleasableMutexLock7ReleaseEv)
wrap_abseil(ROAM_AWAIT
  5Mutex11AwaitCommonERKNS0_9ConditionENS0_24synchronization_internal13KernelTimeoutE)
