# Tests a CUDA kernel from GoogleTest, with no GPU.
cmake_minimum_required(VERSION 3.22)
project(window_sums LANGUAGES CXX)

set(PTXEMU_URL "" CACHE STRING "A git URL to fetch ptxemu from, if it is not installed")
if(PTXEMU_URL)
  include(FetchContent)
  FetchContent_Declare(ptxemu GIT_REPOSITORY "${PTXEMU_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(ptxemu)
else()
  find_package(ptxemu 0.1 REQUIRED)
endif()
find_package(GTest REQUIRED)

add_executable(window_sums_test window_sums_test.cpp)
target_compile_features(window_sums_test PRIVATE cxx_std_20)
target_compile_definitions(window_sums_test PRIVATE WINDOW_SUMS_PTX="${PROJECT_SOURCE_DIR}/window_sums.ptx")
target_link_libraries(window_sums_test PRIVATE ptxemu::ptxemu GTest::gtest_main)

enable_testing()
include(GoogleTest)
gtest_discover_tests(window_sums_test)
