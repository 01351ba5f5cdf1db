# Fails if a file includes what its folder may not. docs/architecture.md has the table and the reasons.
#
#   cmake -P tests/layers.cmake
cmake_minimum_required(VERSION 3.22)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)

# Files under `folder` may include one another, and whatever starts with one of the further arguments.
function(may_include folder)
  file(GLOB_RECURSE files RELATIVE ${root} ${root}/${folder}/*.h ${root}/${folder}/*.cpp)
  if(NOT files)
    message(SEND_ERROR "${folder}/ has no source files")
  endif()
  string(JOIN "|" allowed ${folder}/ ${ARGN})
  foreach(file ${files})
    file(STRINGS ${root}/${file} lines REGEX "^ *# *include *(\"|<ptxemu/)")
    list(FILTER lines EXCLUDE REGEX "[\"<](${allowed})")
    foreach(line ${lines})
      message(SEND_ERROR "${file} may not have ${line}")
    endforeach()
  endforeach()
endfunction()

set(below_harness traces/ allocator/ emulator/ memory/ isa/)

may_include(isa)
may_include(memory isa/)
may_include(emulator memory/ isa/)
may_include(allocator isa/)
may_include(traces emulator/ memory/ isa/)
may_include(harness ${below_harness})
may_include(ocelot harness/ ${below_harness})
may_include(cuda harness/ ${below_harness})
may_include(include ptxemu/)
may_include(api ptxemu/ harness/ ${below_harness})
may_include(cli harness/ traces/ allocator/allocate.h isa/)

# The checker shares only the record with the allocators that it judges.
may_include(allocator/checker allocator/assignment_record.h isa/)
# The runtime is written over the driver's API, not over its insides.
may_include(cuda/runtime cuda/core/toolkit.h "cuda/[a-z_]+.h")
