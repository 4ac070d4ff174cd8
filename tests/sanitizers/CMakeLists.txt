# The tests that `./run sanitize` runs: those with threads, and those that feed decoders.
set(sources
  ../actor/server_pool_test.cc
  ../core/thread_pool_test.cc
  ../envserver/conformance_test.cc
  ../learner/engine_test.cc
  ../learner/fleet_test.cc
  ../learner/shard_board_test.cc)
if(ROAM_SANITIZER STREQUAL thread)
  list(APPEND sources thread_sanitizer.cc)
else()
  list(APPEND sources ../envserver/mjcf_test.cc ../fuzz/decoders_test.cc)
endif()

add_executable(sanitized_tests ${sources})
target_link_libraries(sanitized_tests PRIVATE roam_testing roam_learner)
