# A CUDA project with no settings for ptxemu. Run its test with `ptxemu exec -- ctest`.
cmake_minimum_required(VERSION 3.22)
project(saxpy LANGUAGES CUDA)

add_executable(app ../saxpy/app.cu)

enable_testing()
add_test(NAME app COMMAND app)
set_tests_properties(app PROPERTIES PASS_REGULAR_EXPRESSION "= 51")
