# Fails if a file includes what its folder may not. docs/architecture.md has the reasons.
#
#   cmake -P tests/layers.cmake
cmake_minimum_required(VERSION 3.22)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)

# From the top down. A file may include its own folder and those on later lines, but not others on its own line.
# Every folder and subfolder has its place here. Deeper folders belong to their subfolder.
set(layers
  "python cuda/blas"
  "cli/commands api cuda/runtime cuda/driver cuda/ocelot cuda/auditor cuda/nvml"
  "cli include/ptxemu cuda/core"
  "cli/terminal cuda"
  "jobs"
  "hosting"
  "verify/inputs verify/hardware"
  "verify"
  "workload"
  "workload/json"
  "sanitizer traces/profile traces/writing"
  "sanitizer/races sanitizer/streams sanitizer/values traces"
  "sanitizer/core"
  "allocator"
  "allocator/ssa"
  "allocator/linear_scan"
  "allocator/passes allocator/emit allocator/checker"
  "allocator/analysis"
  "allocator/ir"
  "emulator"
  "emulator/scheduling emulator/instructions"
  "emulator/decode"
  "emulator/machine"
  "emulator/semantics"
  "memory"
  "isa/sass"
  "isa/containers"
  "isa/validation"
  "isa/text isa/table isa/debug"
  "isa"
  "support")

# Narrower rules: files under the folder may include, besides one another, only what starts with one of these.
# The emulator judges the allocator, so they share nothing but isa/.
set(only_allocator isa/ support/)
# The checker shares only the record with the allocators that it judges.
set(only_allocator/checker allocator/ir/assignment_record.h isa/ support/)
# The runtime is written over the driver's API, not over its insides.
set(only_cuda/runtime cuda/core/toolkit.h "cuda/[a-z_]+.h")
# The installed headers stand alone.
set(only_include include/)
# The ways in do not use one another.
set(below_the_ways_in jobs/ hosting/ verify/ workload/ sanitizer/ traces/ allocator/ emulator/ memory/ isa/ support/)
set(only_python include/)
set(only_api include/ ${below_the_ways_in})
set(only_cuda ${below_the_ways_in})
# The command line leaves the engine to the jobs, and sees only the types of its options and results.
set(only_cli jobs/ hosting/ verify/ workload/ sanitizer/core/finding.h traces/ allocator/allocate.h
  allocator/local_variables.h emulator/machine/launch.h memory/comparison.h memory/element.h isa/ support/)

set(depth 0)
foreach(layer IN LISTS layers)
  math(EXPR depth "${depth} + 1")
  separate_arguments(layer)
  foreach(folder IN LISTS layer)
    set(depth_of_${folder} ${depth})
    if(NOT IS_DIRECTORY ${root}/${folder})
      message(SEND_ERROR "there is no folder ${folder}")
    endif()
    string(REGEX MATCH "^[^/]+" top ${folder})
    list(APPEND tops ${top})
  endforeach()
endforeach()
list(REMOVE_DUPLICATES tops)

# The folder or subfolder of a file.
function(folder_of path result)
  string(REGEX MATCH "^([^/]+(/[^/]+)?)/" ignored ${path})
  set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()

function(check_include file included)
  folder_of(${file} from)
  folder_of(${included} to)
  if(NOT from STREQUAL to AND NOT "${depth_of_${to}}" GREATER "${depth_of_${from}}")
    message(SEND_ERROR "${file} may not include ${included}: ${to} is not below ${from}")
  endif()
  string(REGEX MATCH "^[^/]+" top ${from})
  foreach(folder ${top} ${from})
    string(JOIN "|" allowed ${folder}/ ${only_${folder}})
    if(DEFINED only_${folder} AND NOT included MATCHES "^(${allowed})")
      message(SEND_ERROR "${file} may not include ${included}: see only_${folder}")
    endif()
  endforeach()
endfunction()

foreach(top IN LISTS tops)
  file(GLOB_RECURSE files RELATIVE ${root} ${root}/${top}/*.h ${root}/${top}/*.cpp)
  foreach(file IN LISTS files)
    folder_of(${file} folder)
    if(NOT DEFINED depth_of_${folder})
      message(SEND_ERROR "${folder} has no place among the layers")
      continue()
    endif()
    file(STRINGS ${root}/${file} lines REGEX "^ *# *include *(\"|<ptxemu/)")
    foreach(line IN LISTS lines)
      string(REGEX MATCH "[\"<]([^\">]+)" ignored ${line})
      string(REGEX REPLACE "^ptxemu/" "include/ptxemu/" included ${CMAKE_MATCH_1})
      check_include(${file} ${included})
    endforeach()
  endforeach()
endforeach()
