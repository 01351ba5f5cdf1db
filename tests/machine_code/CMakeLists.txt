# These run ptxas's code in great numbers, so they are optimised.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(machine_code_tests ${sources})
target_link_libraries(machine_code_tests PRIVATE probes random_kernels ptxemu_workload GTest::gtest_main)
gtest_discover_tests(machine_code_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
