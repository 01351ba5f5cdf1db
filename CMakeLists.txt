cmake_minimum_required(VERSION 3.22)
project(ptxemu VERSION 0.2.0 DESCRIPTION "A PTX emulator and virtual GPU" LANGUAGES CXX)

option(PTXEMU_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PTXEMU_INSTALL "Install ptxemu with `cmake --install`" ${PROJECT_IS_TOP_LEVEL})
option(PTXEMU_PYTHON "Build the Python module, and install what a wheel holds" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The shared libraries hold all of the emulator, and export only their own calls.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/Subproject.cmake)
elseif(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(zstd REQUIRED CONFIG)
find_library(PTXEMU_LZ4_LIBRARY lz4 REQUIRED)

if(PTXEMU_PYTHON)
  include(cmake/Python.cmake)
endif()
include(cmake/Embed.cmake)
include(cmake/Folders.cmake)

# From the bottom up. tests/layers.cmake has the rule for includes.
set(json nlohmann_json::nlohmann_json)
ptxemu_add_folder(support PUBLIC Boost::headers fmt::fmt PRIVATE TBB::tbb)
ptxemu_add_folder(isa PUBLIC ptxemu_support PRIVATE ${PTXEMU_LZ4_LIBRARY} zstd::libzstd_shared)
ptxemu_add_folder(memory PUBLIC ptxemu_isa)
ptxemu_add_folder(emulator PUBLIC ptxemu_memory)
ptxemu_add_folder(allocator PUBLIC ptxemu_isa)
ptxemu_add_folder(traces PUBLIC ptxemu_emulator PRIVATE ptxemu_allocator ${json} zstd::libzstd_shared)
ptxemu_add_folder(sanitizer PUBLIC ptxemu_emulator)
ptxemu_add_folder(workload PUBLIC ptxemu_allocator ptxemu_sanitizer ptxemu_traces PRIVATE ${json})
ptxemu_add_folder(verify PUBLIC ptxemu_workload PRIVATE ${CMAKE_DL_LIBS})
ptxemu_add_folder(hosting PUBLIC ptxemu_verify PRIVATE ${json})
ptxemu_add_folder(jobs PUBLIC ptxemu_hosting ${json})
ptxemu_add_folder(cli PUBLIC ptxemu_jobs PRIVATE Boost::program_options)

# Only loops over lanes repay -O3. Without errno and traps they vectorize.
foreach(target ptxemu_emulator ptxemu_sanitizer)
  target_compile_options(${target} PRIVATE
    "$<$<NOT:$<CONFIG:Debug>>:-O3;-DBOOST_DISABLE_ASSERTS>" -fno-math-errno -fno-trapping-math)
endforeach()
# The file says why. Unoptimised, it would share inline functions with files that are instrumented.
set_source_files_properties(support/host_threads.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=thread")

file(GLOB profile_page CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} traces/profile/page/*)
ptxemu_embed(ptxemu_traces ${profile_page})

target_compile_definitions(ptxemu_cli PRIVATE PTXEMU_VERSION="${PROJECT_VERSION}")
# GCC 12 sees an overread in moving a Boost small_vector, on a path that its size rules out.
target_compile_options(ptxemu_allocator PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread -Wno-array-bounds>)

add_executable(ptxemu cli/main.cpp)
target_link_libraries(ptxemu PRIVATE ptxemu_cli)
# `exec` looks beside the program. With a generator expression, no generator adds a folder for the configuration.
set_target_properties(ptxemu PROPERTIES EXPORT_NAME cli RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
add_executable(ptxemu::cli ALIAS ptxemu)
set(stand_in_output_dir $<1:${PROJECT_BINARY_DIR}/lib/ptxemu>)

add_subdirectory(api)
add_subdirectory(cuda)
if(PTXEMU_PYTHON)
  add_subdirectory(python)
endif()

if(PTXEMU_INSTALL)
  include(cmake/Install.cmake)
endif()

if(PTXEMU_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(bench)
  include(cmake/Packages.cmake)
endif()
