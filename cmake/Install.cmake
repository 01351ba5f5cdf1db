# What `cmake --install` copies. No file names the prefix, so the result may be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS ptxemu ptxemu_api EXPORT ptxemu INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ptxemu TYPE INCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

# The libraries that stand in for others lie where `exec` looks, and the dynamic loader does not.
cmake_path(SET stand_ins NORMALIZE "${CMAKE_INSTALL_BINDIR}/../lib/ptxemu")
install(TARGETS ptxemu_ocelot LIBRARY DESTINATION ${stand_ins})
if(TARGET ptxemu_runtime)
  install(TARGETS ptxemu_driver ptxemu_runtime ptxemu_nvml ptxemu_auditor LIBRARY DESTINATION ${stand_ins})
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ptxemu)
install(EXPORT ptxemu NAMESPACE ptxemu:: FILE ptxemuTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(ptxemuConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/ptxemuConfig.cmake ${PROJECT_BINARY_DIR}/ptxemuConfigVersion.cmake DESTINATION ${package_dir})
