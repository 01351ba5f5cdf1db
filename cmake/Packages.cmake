# What `cpack` makes of the installed files: a .tar.gz, and where Debian's tools are, a .deb.
set(CPACK_GENERATOR TGZ)
find_program(PTXEMU_DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(PTXEMU_FILE_PROGRAM file)
if(PTXEMU_DPKG_SHLIBDEPS AND PTXEMU_FILE_PROGRAM)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_VENDOR "The ptxemu project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION "ptxemu runs CUDA kernels without a GPU, allocates their registers, checks that
a kernel computes the same before and after a rewrite, and traces accesses to
the register file. It is a program and a C++ library.")

# There is no shlibs file, which would offer our libcuda and libcudart to other packages.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopenblas0)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build")
include(CPack)
