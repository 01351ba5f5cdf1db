// Enough of NVML for a program to find the device. The types and constants are as its reference gives them.
#include <array>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

#include "cuda/device_summary.h"

namespace {

using ptxemu::cuda::DeviceSummary;

enum Result : int {  // NOLINT(performance-enum-size): it is an int in the ABI
  success = 0,
  invalid_argument = 2,
  not_supported = 3,
  not_found = 6,
  insufficient_size = 7,
  unknown = 999,
};

// The only device's handle points here.
char the_device = 0;

struct Memory {
  unsigned long long total, free, used;
};

struct MemoryV2 {
  unsigned version;
  unsigned long long total, reserved, free, used;
};

struct PciInfo {
  std::array<char, 16> short_bus_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;
};

template <class T>
Result give(T* result, std::type_identity_t<T> value) {
  if (result == nullptr) return invalid_argument;
  *result = value;
  return success;
}

Result give_text(char* buffer, unsigned room, const std::string& text) {
  if (buffer == nullptr) return invalid_argument;
  if (text.size() >= room) return insufficient_size;
  std::memcpy(buffer, text.c_str(), text.size() + 1);
  return success;
}

template <class Answer>
Result about(const char* device, Answer answer) {
  if (device != &the_device) return invalid_argument;
  DeviceSummary summary{};
  return ptxemu_summarize_device(&summary) ? answer(summary) : unknown;
}

template <class T>
Result give_for(const char* device, T* result, std::type_identity_t<T> value) {
  return device == &the_device ? give(result, value) : invalid_argument;
}

std::string uuid_text() {
  std::string text = "GPU";
  for (std::size_t i = 0; i < ptxemu::cuda::device_uuid.size(); ++i) {
    std::array<char, 3> digits{};
    std::snprintf(digits.data(), digits.size(), "%02x", static_cast<unsigned char>(ptxemu::cuda::device_uuid[i]));
    text += (i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "") + std::string(digits.data());
  }
  return text;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int nvmlInit_v2() { return success; }
int nvmlInit() { return success; }
int nvmlInitWithFlags(unsigned) { return success; }
int nvmlShutdown() { return success; }

const char* nvmlErrorString(int result) {
  switch (result) {
    case success: return "success";
    case invalid_argument: return "an argument is invalid";
    case not_supported: return "ptxemu's device does not support this";
    case not_found: return "there is no such device";
    case insufficient_size: return "the buffer is too small";
    default: return "unknown error";
  }
}

// The first driver for CUDA 13.
int nvmlSystemGetDriverVersion(char* version, unsigned room) { return give_text(version, room, "580.65.06"); }
int nvmlSystemGetNVMLVersion(char* version, unsigned room) { return give_text(version, room, "13.580.65.06"); }
int nvmlSystemGetCudaDriverVersion_v2(unsigned* version) {
  return about(&the_device, [&](const DeviceSummary& gpu) { return give(version, gpu.cuda_version); });
}
int nvmlSystemGetCudaDriverVersion(unsigned* version) { return nvmlSystemGetCudaDriverVersion_v2(version); }

int nvmlDeviceGetCount_v2(unsigned* count) { return give(count, 1); }
int nvmlDeviceGetCount(unsigned* count) { return give(count, 1); }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, char** device) {
  return index == 0 ? give(device, &the_device) : invalid_argument;
}
int nvmlDeviceGetHandleByIndex(unsigned index, char** device) { return nvmlDeviceGetHandleByIndex_v2(index, device); }
int nvmlDeviceGetHandleByUUID(const char* uuid, char** device) {
  if (uuid == nullptr) return invalid_argument;
  return uuid == uuid_text() ? give(device, &the_device) : not_found;
}
// Its ID is all zeros, however it is abbreviated.
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, char** device) {
  if (id == nullptr) return invalid_argument;
  return std::string_view(id).find_first_not_of("0:.") == std::string_view::npos ? give(device, &the_device)
                                                                                 : not_found;
}

int nvmlDeviceGetIndex(char* device, unsigned* index) { return give_for(device, index, 0); }
int nvmlDeviceGetMinorNumber(char* device, unsigned* number) { return give_for(device, number, 0); }
int nvmlDeviceGetPciInfo_v3(char* device, void* info) {
  return give_for(device, static_cast<PciInfo*>(info),
                  {.short_bus_id = {"0000:00:00.0"}, .bus_id = {"00000000:00:00.0"}});
}
int nvmlDeviceGetUUID(char* device, char* uuid, unsigned room) {
  return device == &the_device ? give_text(uuid, room, uuid_text()) : invalid_argument;
}
int nvmlDeviceGetName(char* device, char* name, unsigned room) {
  return about(device, [&](const DeviceSummary& gpu) { return give_text(name, room, gpu.name.data()); });
}
int nvmlDeviceGetCudaComputeCapability(char* device, unsigned* major, unsigned* minor) {
  return about(device, [&](const DeviceSummary& gpu) {
    return give(major, gpu.sm / 10) == success ? give(minor, gpu.sm % 10) : invalid_argument;
  });
}
int nvmlDeviceGetMemoryInfo(char* device, void* memory) {
  return about(device, [&](const DeviceSummary& gpu) {
    return give(static_cast<Memory*>(memory), {gpu.total_bytes, gpu.total_bytes - gpu.used_bytes, gpu.used_bytes});
  });
}
int nvmlDeviceGetMemoryInfo_v2(char* device, void* memory) {
  auto* const result = static_cast<MemoryV2*>(memory);
  if (result == nullptr) return invalid_argument;
  return about(device, [&](const DeviceSummary& gpu) {
    return give(result, {result->version, gpu.total_bytes, 0, gpu.total_bytes - gpu.used_bytes, gpu.used_bytes});
  });
}
int nvmlDeviceGetMaxClockInfo(char* device, int, unsigned* megahertz) {
  return about(device, [&](const DeviceSummary& gpu) { return give(megahertz, gpu.clock_megahertz); });
}
int nvmlDeviceGetClockInfo(char* device, int clock, unsigned* megahertz) {
  return nvmlDeviceGetMaxClockInfo(device, clock, megahertz);
}
// Each process has a device of its own.
int nvmlDeviceGetComputeRunningProcesses_v3(char* device, unsigned* count, void*) { return give_for(device, count, 0); }
int nvmlDeviceGetComputeRunningProcesses(char* device, unsigned* count, void*) { return give_for(device, count, 0); }

// Programs expect to find these, and a GPU may lack what they ask about.
int nvmlDeviceGetGpuFabricInfoV() { return not_supported; }
int nvmlDeviceGetMigMode() { return not_supported; }
int nvmlDeviceGetNumaNodeId() { return not_supported; }
int nvmlDeviceGetNvLinkRemoteDeviceType() { return not_supported; }
int nvmlDeviceGetNvLinkRemotePciInfo_v2() { return not_supported; }
int nvmlDeviceGetNvLinkState() { return not_supported; }
int nvmlDeviceGetP2PStatus() { return not_supported; }
int nvmlDeviceGetPowerUsage() { return not_supported; }
int nvmlDeviceGetTemperature() { return not_supported; }
int nvmlDeviceGetUtilizationRates() { return not_supported; }
int nvmlDeviceGetVirtualizationMode() { return not_supported; }

}  // extern "C"
#pragma GCC visibility pop
