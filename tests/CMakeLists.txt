find_package(GTest CONFIG REQUIRED)

# The code under test is optimised; the tests themselves compile much faster without.
add_compile_options(-O0)

roam_library(roam_testing FOLDER tests/support EXCEPT policy_probe
  PUBLIC roam_actor roam_envserver roam_learner absl::log_globals GTest::gmock GTest::gmock_main)
set_property(SOURCE support/process.cc PROPERTY COMPILE_DEFINITIONS ROAM_BINARY="$<TARGET_FILE:roam>")
set_property(SOURCE support/fixtures.cc
  PROPERTY COMPILE_DEFINITIONS ROAM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(roam_policy_probe support/policy_probe.cc)
target_link_libraries(roam_policy_probe PRIVATE roam_testing)

function(roam_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  add_executable(${folder}_tests)
  roam_sources(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE roam_testing roam_cli)
  add_dependencies(${folder}_tests roam)
  # A suite or an instantiation whose name starts with Slow is left to `./run test slow`.
  add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_filter=-Slow*)
  add_test(NAME ${folder}_slow COMMAND ${folder}_tests --gtest_filter=Slow*)
  set_tests_properties(${folder} ${folder}_slow PROPERTIES TIMEOUT 900)
  set_tests_properties(${folder}_slow PROPERTIES LABELS slow)
endfunction()

foreach(folder cli learner core envserver actor fuzz tabular)
  roam_test(${folder})
endforeach()
target_link_libraries(core_tests PRIVATE OpenSSL::Crypto)

roam_library(roam_tabular_testing FOLDER tests/tabular EXCEPT _test.cc PUBLIC roam_tabular roam_testing)
target_link_libraries(tabular_tests PRIVATE roam_tabular_testing)

add_subdirectory(sanitizers)
