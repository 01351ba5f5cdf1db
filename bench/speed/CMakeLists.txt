# A baseline is scalar code with fused multiply-adds only where the kernels have them, so results match bit for bit.
function(ptxemu_add_baseline name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE ptxemu_options)
  target_compile_options(bench_${name} PRIVATE -O2 -fno-math-errno -fno-tree-vectorize -falign-loops=64)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(bench_${name} PRIVATE -mfma -mf16c)
  endif()
  set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

ptxemu_add_baseline(native)
ptxemu_add_baseline(variety_native)
