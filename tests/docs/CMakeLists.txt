find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(python ${Python3_EXECUTABLE} -B)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  # A page with no command to run gets no test.
  file(READ ${page} text)
  string(REGEX REPLACE "<!-- not run: [^\n]*\n *```" "" text "${text}")
  if(NOT text MATCHES "```(sh|bash|console)")
    continue()
  endif()
  cmake_path(GET page STEM name)
  add_test(NAME docs.${name} COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/run_commands.py ${PROJECT_BINARY_DIR} ${page})
  set_tests_properties(docs.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_test(NAME docs.references COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/check_references.py ${PROJECT_BINARY_DIR})
add_test(NAME docs.checks COMMAND ${python} -m unittest checks_test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
