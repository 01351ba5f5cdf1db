add_subdirectory(ocelot)

# The replacement libraries. They are built only against the headers of CUDA 13, whose ABI they have.
find_path(PTXEMU_CUDA_INCLUDE_DIR cudaTypedefs.h HINTS ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda
  PATH_SUFFIXES include DOC "The headers of the CUDA 13 toolkit")
if(EXISTS ${PTXEMU_CUDA_INCLUDE_DIR}/cuda.h)
  file(STRINGS ${PTXEMU_CUDA_INCLUDE_DIR}/cuda.h is_cuda_13 REGEX "^#define CUDA_VERSION 13[0-9][0-9][0-9]")
endif()
if(NOT is_cuda_13)
  message(STATUS "No CUDA 13 headers, so no libraries for `ptxemu exec`; set PTXEMU_CUDA_INCLUDE_DIR to build them")
  return()
endif()
find_package(Threads REQUIRED)

# Makes lib<name>.so.<abi>, the target ptxemu_<api>, from the further arguments and what generate.cmake writes.
function(ptxemu_add_cuda_library api name abi)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${api})
  set(generated ${folder}/calls.cpp ${folder}/per_thread.cpp ${folder}/tables.cpp)
  add_custom_command(OUTPUT ${generated}
    COMMAND ${CMAKE_COMMAND} -Dapi=${api} -Dcompiler=${CMAKE_CXX_COMPILER} -Dheaders=${PTXEMU_CUDA_INCLUDE_DIR}
      -Dfolder=${folder} -P ${CMAKE_CURRENT_SOURCE_DIR}/generate.cmake
    DEPENDS generate.cmake ${PTXEMU_CUDA_INCLUDE_DIR}/cuda.h
    COMMENT "Listing the calls of the CUDA ${api} API")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})

  set(target ptxemu_${api})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${api}/exports.map)
  add_library(${target} SHARED error_text.cpp immortal.cpp unimplemented.cpp ${sources} ${generated})
  target_include_directories(${target} SYSTEM PUBLIC ${PTXEMU_CUDA_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE ptxemu_options Threads::Threads)
  # Programs call CUDA from their own static destructors and leave kernels running, so our objects last to the end.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports},-Bsymbolic,--no-undefined,-z,nodelete,--wrap=__cxa_atexit)
  # Our own programs find these libraries even if LD_LIBRARY_PATH leads to NVIDIA's.
  target_link_options(${target} PUBLIC LINKER:--disable-new-dtags)
  # In a folder of their own, where they shadow no real driver.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${abi} LINK_DEPENDS ${exports}
    LIBRARY_OUTPUT_DIRECTORY ${stand_in_output_dir} INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
endfunction()

ptxemu_add_cuda_library(driver cuda 1 core/*.cpp driver/*.cpp blas/*.cpp)
target_link_libraries(ptxemu_driver PRIVATE ptxemu_hosting ${CMAKE_DL_LIBS})
ptxemu_add_cuda_library(runtime cudart 13 runtime/*.cpp)
target_link_libraries(ptxemu_runtime PUBLIC ptxemu_driver)

add_library(ptxemu_nvml SHARED nvml/nvml.cpp)
target_link_libraries(ptxemu_nvml PRIVATE ptxemu_options ptxemu_driver)
set_target_properties(ptxemu_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${stand_in_output_dir} INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)

# The loader gives an auditor its own copy of each library that it needs, so this one needs only the C library.
file(GLOB sources CONFIGURE_DEPENDS auditor/*.cpp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/auditor/exports.map)
add_library(ptxemu_auditor MODULE ${sources} ../isa/containers/elf.cpp ../isa/containers/linked_runtime.cpp)
target_link_libraries(ptxemu_auditor PRIVATE ptxemu_options)
target_compile_options(ptxemu_auditor PRIVATE -fno-sanitize=all)
target_link_options(ptxemu_auditor PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
  LINKER:--as-needed,--gc-sections,--version-script=${exports})
set_target_properties(ptxemu_auditor PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stand_in_output_dir} LINK_DEPENDS ${exports})
add_dependencies(ptxemu_driver ptxemu_auditor)
