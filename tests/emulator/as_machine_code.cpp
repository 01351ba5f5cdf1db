// With PTXEMU_COMPILE_FOR=90, the tests run what ptxas makes of their kernels for that architecture.
#include <gtest/gtest.h>

#include "tests/helpers/kernel.h"
#include "tests/helpers/nvidia_tools.h"

namespace ptxemu::test {
namespace {

constexpr const char* target_variable = "PTXEMU_COMPILE_FOR";

// The emulator takes some PTX that ptxas does not, and that runs as it is.
isa::Module compiled_if_possible(const std::string& text) try {
  return compiled(text, std::stoi(std::getenv(target_variable))).module;
} catch (const support::Error& error) {
  if (!std::string_view(error.what()).starts_with("ptxas refuses")) throw;
  return isa::load({.file = "test.ptx", .text = text});
}

class AsMachineCode : public testing::Environment {
  void SetUp() override {
    if (std::getenv(target_variable) == nullptr) return;
    SKIP_WITHOUT_NVIDIA_TOOLS();
    load_kernel = compiled_if_possible;
  }
};

const testing::Environment* const environment = testing::AddGlobalTestEnvironment(new AsMachineCode);

}  // namespace
}  // namespace ptxemu::test
