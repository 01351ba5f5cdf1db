// What NVML tells of the device. Programs ask it so as not to start the driver, which they could not use after a fork.
#pragma once

#include <array>
#include <cstdint>

namespace ptxemu::cuda {

inline constexpr std::array<char, 16> device_uuid{"ptxemu device 0"};

struct DeviceSummary {
  std::array<char, 64> name;
  std::uint32_t sm;
  std::uint32_t cuda_version;
  std::uint32_t clock_megahertz;
  std::uint64_t total_bytes;
  std::uint64_t used_bytes;
};

}  // namespace ptxemu::cuda

// Defined by the driver. It returns false, and says why, if the settings of `ptxemu exec` cannot be read.
extern "C" [[gnu::visibility("default")]] bool ptxemu_summarize_device(ptxemu::cuda::DeviceSummary* summary);
