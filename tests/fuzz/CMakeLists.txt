# The tests run the seeds through the targets in every build. The preset `fuzz` makes the fuzzer itself.
option(PTXEMU_BUILD_FUZZER "Build the fuzzer, which needs Clang" OFF)

file(GLOB sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(ptxemu_fuzz STATIC ${sources})
target_link_libraries(ptxemu_fuzz PUBLIC ptxemu_options ptxemu_memory PRIVATE ${PTXEMU_LZ4_LIBRARY} zstd::libzstd_shared)
target_compile_definitions(ptxemu_fuzz PRIVATE PTXEMU_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_executable(write_seeds write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE ptxemu_fuzz)

if(PTXEMU_BUILD_FUZZER)
  # All that a launch file needs of workload/, which would otherwise bring the whole emulator with it.
  file(GLOB json_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/workload/json/*.cpp)
  set(reader_sources workload/launch_file.cpp workload/raw_data.cpp workload/tensor_maps.cpp workload/workload.cpp emulator/semantics/tensor_map.cpp)
  list(TRANSFORM reader_sources PREPEND ${PROJECT_SOURCE_DIR}/)
  target_sources(ptxemu_fuzz PRIVATE ${json_sources} ${reader_sources})
  target_link_libraries(ptxemu_fuzz PRIVATE nlohmann_json::nlohmann_json)
  add_executable(fuzzer fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE ptxemu_fuzz -fsanitize=fuzzer)
else()
  target_link_libraries(ptxemu_fuzz PUBLIC ptxemu_workload)
  add_library(fuzzer OBJECT fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE ptxemu_fuzz)
endif()

ptxemu_add_test_program(fuzz_tests targets_test.cpp LIBRARIES ptxemu_fuzz)
