# The extension ptxemu._core, which is written over the C++ library, and what else a wheel holds.
nanobind_add_module(ptxemu_python NB_SUPPRESS_WARNINGS arguments.cpp core.cpp interruptible.cpp options.cpp)
target_link_libraries(ptxemu_python PRIVATE ptxemu_options ptxemu_api)
set_target_properties(ptxemu_python PROPERTIES OUTPUT_NAME _core)

if(NOT TARGET ptxemu_runtime)
  message(FATAL_ERROR "The wheel needs the headers of CUDA 13, which pyproject.toml lists")
endif()
find_library(PTXEMU_OPENBLAS_LIBRARY libopenblas.so.0)
if(PTXEMU_OPENBLAS_LIBRARY)
  install(CODE "set(openblas [[${PTXEMU_OPENBLAS_LIBRARY}]])")
else()
  message(WARNING "There is no OpenBLAS for the wheel, so its cuBLAS will need the system's")
endif()

set(stand_ins ptxemu_ocelot ptxemu_driver ptxemu_runtime ptxemu_nvml ptxemu_auditor)
add_custom_target(ptxemu_wheel DEPENDS ptxemu ptxemu_python ${stand_ins})

# A wheel holds no links, so each library is installed under its soname alone. lib/ also gets the system's libraries
# that they need, other than those of C and C++. An RPATH, unlike a RUNPATH, serves what those need in turn.
function(ptxemu_install_in_wheel target folder)
  file(RELATIVE_PATH to_libraries /${folder} /lib)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/${to_libraries}")
  get_target_property(soname_version ${target} SOVERSION)
  if(soname_version)
    set_target_properties(${target} PROPERTIES VERSION ${soname_version})
  endif()
  install(TARGETS ${target} RUNTIME DESTINATION ${folder} LIBRARY DESTINATION ${folder} NAMELINK_SKIP)
endfunction()

ptxemu_install_in_wheel(ptxemu_python .)
ptxemu_install_in_wheel(ptxemu bin)
ptxemu_install_in_wheel(ptxemu_api lib)
foreach(target IN LISTS stand_ins)
  ptxemu_install_in_wheel(${target} lib/ptxemu)
endforeach()

install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:ptxemu>" LIBRARIES ${openblas} RESOLVED_DEPENDENCIES_VAR needed
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
  foreach(library IN LISTS needed openblas)
    cmake_path(GET library FILENAME soname)
    file(REAL_PATH "${library}" library)
    file(INSTALL "${library}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib" RENAME "${soname}")
  endforeach()
]])
