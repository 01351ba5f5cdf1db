# libptxemu.so. It holds all that it uses of the other folders, so its users need only the standard library's headers.
add_library(ptxemu_api SHARED binding.cpp boundary.cpp device.cpp measure.cpp module.cpp run.cpp verify.cpp)
add_library(ptxemu::ptxemu ALIAS ptxemu_api)
target_include_directories(ptxemu_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(ptxemu_api INTERFACE cxx_std_17)
target_compile_definitions(ptxemu_api PRIVATE PTXEMU_VERSION="${PROJECT_VERSION}")
target_link_libraries(ptxemu_api PRIVATE ptxemu_jobs)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(ptxemu_api PRIVATE LINKER:--version-script=${exports},--no-undefined)
# A minor version may add members to the structs, which keeps their users' source but not their binaries working.
set_target_properties(ptxemu_api PROPERTIES OUTPUT_NAME ptxemu EXPORT_NAME ptxemu LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
