# The baseline is scalar code with fused multiply-adds only where the kernels have them, so results match bit for bit.
add_executable(bench_native EXCLUDE_FROM_ALL native.cpp)
target_link_libraries(bench_native PRIVATE ptxemu_options)
target_compile_options(bench_native PRIVATE -O2 -fno-math-errno -fno-tree-vectorize -falign-loops=64)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(bench_native PRIVATE -mfma)
endif()
set_target_properties(bench_native PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
