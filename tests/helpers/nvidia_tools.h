// For tests that need ptxas and nvdisasm.
#pragma once

#include <gtest/gtest.h>

#include "isa/validation/validator.h"
#include "support/process.h"
#include "workload/allocation.h"
#include "workload/nvdisasm.h"

#define SKIP_WITHOUT_NVIDIA_TOOLS()                                                  \
  if (!ptxemu::support::find_program("ptxas") || !ptxemu::workload::find_nvdisasm()) \
  GTEST_SKIP() << "this needs ptxas and nvdisasm"

namespace ptxemu::test {

// What ptxas makes of the PTX.
inline isa::RunnableModule compiled(std::string ptx, std::uint32_t sm, std::optional<std::uint32_t> cap = {}) {
  support::Warnings warnings;
  return workload::allocate(isa::load({.file = "test.ptx", .text = std::move(ptx)}), {.by_ptxas = true, .cap = cap},
                            isa::architecture_for(sm), {}, warnings)
      .runnable;
}

}  // namespace ptxemu::test
