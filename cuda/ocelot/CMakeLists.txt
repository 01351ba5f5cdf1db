# libgpuocelot.so, which needs no toolkit. It lies beside the replacement CUDA libraries, where it shadows nothing.
add_library(ptxemu_ocelot SHARED ptx_run.cpp host_mappings.cpp)
target_link_libraries(ptxemu_ocelot PRIVATE ptxemu_hosting)
target_link_options(ptxemu_ocelot PRIVATE LINKER:--no-undefined,-z,nodelete)
set_target_properties(ptxemu_ocelot PROPERTIES OUTPUT_NAME gpuocelot LIBRARY_OUTPUT_DIRECTORY ${stand_in_output_dir})
