# For the presets asan and tsan. Our shared libraries go into programs that are not instrumented, so they need the
# sanitizer's runtime as a library too, and Clang keeps that where the loader does not look.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir
  OUTPUT_VARIABLE sanitizer_runtime_dir OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_link_options(-shared-libsan LINKER:-rpath,${sanitizer_runtime_dir})

# It calls the driver without NVIDIA's headers, through types that are alike only in the ABI.
set_source_files_properties(verify/hardware/driver.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
