find_package(GTest CONFIG REQUIRED)

# The code under test is optimised; the tests themselves compile much faster without.
add_compile_options(-O0)

roam_library(roam_testing FOLDER tests/support
  SOURCES support/corridor.cc support/fixtures.cc support/loopback.cc support/process.cc
  PUBLIC roam_actor roam_envserver absl::log_globals GTest::gmock GTest::gmock_main)
set_property(SOURCE support/process.cc PROPERTY COMPILE_DEFINITIONS ROAM_BINARY="$<TARGET_FILE:roam>")
set_property(SOURCE support/fixtures.cc
  PROPERTY COMPILE_DEFINITIONS ROAM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(roam_policy_probe support/policy_probe.cc)
target_link_libraries(roam_policy_probe PRIVATE roam_nn)

function(roam_test folder)
  list(TRANSFORM ARGN REPLACE "(.+)" "${folder}/\\1_test.cc" OUTPUT_VARIABLE sources)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE roam_testing roam_cli)
  add_dependencies(${folder}_tests roam)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
  set_tests_properties(${folder} PROPERTIES TIMEOUT 900)
endfunction()

roam_test(cli commands environments finetune services setup train)
roam_test(learner algorithm encoder engine estimator finetune fleet neighbours optimiser rewards
  run_folder shard_board tensor_engine)
roam_test(core config folding formats memory policy random rpc thread_pool)
target_link_libraries(core_tests PRIVATE OpenSSL::Crypto)
roam_test(envserver conformance domains faulty_servers mjcf tasks)
roam_test(actor rollout server_pool)
roam_test(fuzz decoders)
roam_test(tabular chain finite_env learn solve trial)

roam_library(roam_tabular_testing FOLDER tests/tabular
  SOURCES tabular/mdps.cc
  PUBLIC roam_tabular roam_testing)
target_link_libraries(tabular_tests PRIVATE roam_tabular_testing)

if(ROAM_SANITIZER)
  add_subdirectory(sanitizers)
endif()
