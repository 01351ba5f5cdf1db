add_subdirectory(speed)

if(TARGET random_kernel)
  add_custom_target(bench_allocation USES_TERMINAL
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/allocation_scaling.py ${PROJECT_BINARY_DIR})
  add_dependencies(bench_allocation ptxemu random_kernel)
endif()

if(TARGET ptxemu_runtime)
  add_executable(bench_launch_cost EXCLUDE_FROM_ALL launch_cost.cpp)
  target_link_libraries(bench_launch_cost PRIVATE ptxemu_options ptxemu_runtime)
endif()
