find_package(GTest REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
include(GoogleTest)

function(ptxemu_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" LIBRARIES)
  add_executable(${name} ${given_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${given_LIBRARIES} GTest::gmock_main)
  target_compile_definitions(${name} PRIVATE PTXEMU_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising test code takes longer than running it.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST)
endfunction()

# Makes the program <folder>_tests from tests/<folder>; further arguments are the libraries that it needs.
function(ptxemu_add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  ptxemu_add_test_program(${folder}_tests ${sources} LIBRARIES ptxemu_${folder} ${ARGN})
endfunction()

ptxemu_add_tests(support)
ptxemu_add_tests(isa)
ptxemu_add_tests(memory)
ptxemu_add_tests(emulator ptxemu_workload ${MPFR_LIBRARY})
# These hold for ptxas's code too. Others look for faults in loads that it drops, or for bounds that it does not keep.
set(suites Divergence Guard Barrier WarpSync Shuffle Call Printf Heap Atomics AsyncCopy AsynchronousStore ClusterBarrier Setmaxnreg)
list(JOIN suites ".*:" filter)
add_test(NAME MachineCode.emulator COMMAND emulator_tests --gtest_filter=${filter}.*)
set_tests_properties(MachineCode.emulator PROPERTIES ENVIRONMENT PTXEMU_COMPILE_FOR=90 SKIP_REGULAR_EXPRESSION "needs ptxas")
ptxemu_add_tests(allocator ptxemu_emulator)
ptxemu_add_tests(traces ptxemu_jobs)
ptxemu_add_tests(sanitizer)
ptxemu_add_tests(workload ptxemu_jobs)
ptxemu_add_tests(verify ptxemu_jobs)
ptxemu_add_tests(hosting ptxemu_jobs)
ptxemu_add_tests(jobs)
ptxemu_add_tests(api ptxemu_options TBB::tbb)
target_sources(api_tests PRIVATE ${PROJECT_SOURCE_DIR}/examples/gtest/window_sums_test.cpp)
target_compile_definitions(api_tests PRIVATE WINDOW_SUMS_PTX="${PROJECT_SOURCE_DIR}/examples/gtest/window_sums.ptx")
ptxemu_add_tests(cli zstd::libzstd_shared)
# These start the program itself, and load its libraries.
target_compile_definitions(cli_tests PRIVATE PTXEMU_BINARY_DIR="${PROJECT_BINARY_DIR}")
string(REGEX MATCH sanitize=thread under_tsan "${CMAKE_CXX_FLAGS}")
set_source_files_properties(cli/terminal_test.cpp PROPERTIES COMPILE_DEFINITIONS PTXEMU_UNDER_TSAN=$<BOOL:${under_tsan}>)
add_library(thread_local_array MODULE helpers/thread_local_array.cpp)
target_link_libraries(thread_local_array PRIVATE ptxemu_options)
add_dependencies(cli_tests ptxemu ptxemu_ocelot thread_local_array)

if(TARGET ptxemu_runtime)
  add_library(ptxemu_cuda ALIAS ptxemu_runtime)
  ptxemu_add_tests(cuda ptxemu_options ${CMAKE_DL_LIBS})
else()
  add_test(NAME cuda_tests COMMAND ${CMAKE_COMMAND} -E echo "Skipped: the CUDA 13 headers were not found")
  set_tests_properties(cuda_tests PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endif()

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

add_library(random_kernels STATIC helpers/random/kernel.cpp helpers/random/writer.cpp)
target_link_libraries(random_kernels PUBLIC ptxemu_isa)
add_executable(random_kernel helpers/random/main.cpp)
target_link_libraries(random_kernel PRIVATE random_kernels)

# These are run in great numbers, so they have an optimised program of their own.
add_executable(property_tests properties/random_kernels_test.cpp)
target_link_libraries(property_tests PRIVATE ptxemu_allocator ptxemu_emulator random_kernels GTest::gtest_main)
gtest_discover_tests(property_tests DISCOVERY_MODE PRE_TEST)

# The toolkit's occupancy calculator is an oracle, where it is installed.
find_path(CUDA_OCCUPANCY_DIR cuda_occupancy.h HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_OCCUPANCY_DIR)
  target_include_directories(isa_tests SYSTEM PRIVATE ${CUDA_OCCUPANCY_DIR})
endif()

add_subdirectory(corpus)
add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(hardware)
add_subdirectory(machine_code)
