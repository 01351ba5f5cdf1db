# How all of the project's code is compiled. PTX never fuses a multiply and an add, so neither may the host compiler.
add_library(ptxemu_options INTERFACE)
target_include_directories(ptxemu_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(ptxemu_options INTERFACE
  -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)

# Makes the library ptxemu_<folder> from the folder's sources; further arguments go to target_link_libraries.
function(ptxemu_add_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(ptxemu_${folder} STATIC ${sources})
  set_target_properties(ptxemu_${folder} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(ptxemu_${folder} PUBLIC ptxemu_options ${ARGN})
endfunction()
