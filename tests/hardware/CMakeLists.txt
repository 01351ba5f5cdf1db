# Unlike other test code this is optimised, since it makes millions of inputs.
add_library(probes STATIC probes/matrices.cpp probes/probe.cpp probes/scalar.cpp probes/values.cpp)
target_link_libraries(probes PUBLIC ptxemu_emulator)
target_compile_definitions(probes PUBLIC PTXEMU_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(hardware_tests approximations_test.cpp recordings_test.cpp)
target_link_libraries(hardware_tests PRIVATE probes GTest::gtest_main)
gtest_discover_tests(hardware_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_executable(record_probes record.cpp)
target_link_libraries(record_probes PRIVATE probes ptxemu_verify)

if(TARGET ptxemu_driver)
  add_executable(record_objects objects/images.cpp objects/record.cpp objects/tensor_copies.cpp)
  target_link_libraries(record_objects PRIVATE probes ptxemu_verify ptxemu_driver)
  # It is to find NVIDIA's driver, or ours under `exec`.
  set_target_properties(record_objects PROPERTIES SKIP_BUILD_RPATH ON)
  foreach(family images tensor_copies)
    set(files $<TARGET_FILE:ptxemu> $<TARGET_FILE:record_objects> ${family} ${CMAKE_CURRENT_SOURCE_DIR}/recordings/${family}.txt)
    add_test(NAME Hardware.${family} COMMAND bash -o pipefail -c [["$0" exec --arch sm_90 -- "$1" "$2" | diff "$3" -]] ${files})
    add_test(NAME MachineCode.${family} COMMAND bash -o pipefail -c
      [[hash ptxas nvdisasm || exit 77 && "$0" exec --arch sm_90 --allocator ptxas -- "$1" "$2" | diff "$3" -]] ${files})
    set_tests_properties(MachineCode.${family} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endif()
