find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(python ${Python3_EXECUTABLE} -B)

# Makes a test of each group in tests/<folder>. The runner finds a group's cases, so a new one needs no build.
function(ptxemu_add_case_groups folder)
  file(GLOB groups CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/*)
  foreach(group IN LISTS groups)
    cmake_path(GET group FILENAME name)
    if(IS_DIRECTORY ${group} AND NOT name STREQUAL __pycache__)
      add_test(NAME ${folder}.${name}
        COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/run_cases.py --program $<TARGET_FILE:ptxemu> ${group})
    endif()
  endforeach()
endfunction()

ptxemu_add_case_groups(corpus)
ptxemu_add_case_groups(released)
add_test(NAME corpus.runner COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/run_cases_test.py $<TARGET_FILE:ptxemu>)
