roam_library(roam_tabular_testing FOLDER tests/tabular
  SOURCES mdps.cc
  PUBLIC roam_tabular GTest::gmock GTest::gmock_main)
# Of the shared test support, only the header of matchers is needed.
target_include_directories(roam_tabular_testing PUBLIC ${CMAKE_BINARY_DIR}/include/roam_testing)

add_executable(tabular_tests
  chain_test.cc
  finite_env_test.cc
  learn_test.cc
  solve_test.cc
  trial_test.cc)
target_link_libraries(tabular_tests PRIVATE roam_envserver roam_tabular_testing)
add_test(NAME tabular COMMAND tabular_tests)
set_tests_properties(tabular PROPERTIES TIMEOUT 900)
