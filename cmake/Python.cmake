# Finds what pyproject.toml requires among the packages of the Python that builds the wheel.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# NVIDIA's packages lie beside it, and come before a toolkit, which may be another version.
find_path(PTXEMU_CUDA_INCLUDE_DIR cudaTypedefs.h PATHS ${nanobind_ROOT}/../../nvidia/cu13/include NO_DEFAULT_PATH)
