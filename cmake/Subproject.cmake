# Keeps a parent project's settings from breaking this one. Nothing here reaches the parent's own targets.

# Without a build type nothing would be optimised. A level in the parent's flags comes later, and wins.
get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(NOT is_multi_config AND NOT CMAKE_BUILD_TYPE)
  string(PREPEND CMAKE_CXX_FLAGS "-O2 ")
endif()

# -ffast-math and -Ofast would change what instructions compute. Linking with them flushes subnormals in the process.
add_compile_options(-fno-fast-math -Wno-error)
add_link_options(-fno-fast-math -fno-unsafe-math-optimizations -O2)
set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)

# Files keep private names of their own, and `exec` looks for the CUDA libraries by their names and places.
set(CMAKE_UNITY_BUILD OFF)
string(TOUPPER "${CMAKE_CONFIGURATION_TYPES};${CMAKE_BUILD_TYPE}" configurations)
foreach(configuration IN LISTS configurations)
  set(CMAKE_${configuration}_POSTFIX "")
  unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY_${configuration})
  unset(CMAKE_LIBRARY_OUTPUT_DIRECTORY_${configuration})
endforeach()
