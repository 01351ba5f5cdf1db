# What find_package(ptxemu) reads. It gives the library ptxemu::ptxemu and the program ptxemu::cli.
include("${CMAKE_CURRENT_LIST_DIR}/ptxemuTargets.cmake")
