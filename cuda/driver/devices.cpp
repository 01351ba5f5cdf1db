// The calls about devices. There is only one, so it has no peers.
#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>

#include "cuda/core/attributes.h"
#include "cuda/device_summary.h"
#include "cuda/driver/call.h"
#include "hosting/exec_settings.h"
#include "workload/modules.h"

using namespace ptxemu::cuda;

namespace {

constexpr std::string_view bus_id = "0000:00:00.0";

template <class Result, class Body>
CUresult answer_for(CUdevice ordinal, Result* result, Body body) {
  return answer(result, [&] {
    check_ordinal(ordinal);
    return body();
  });
}

std::string name_of(const ptxemu::isa::Architecture& gpu) { return "ptxemu " + gpu.name(); }

void give_text(CUdevice ordinal, char* buffer, int room, const std::string& text) {
  check_ordinal(ordinal);
  require(buffer != nullptr && room > 0);
  std::snprintf(buffer, room, "%s", text.c_str());
}

}  // namespace

bool ptxemu_summarize_device(DeviceSummary* summary) try {
  using namespace ptxemu;
  const hosting::ExecSettings settings = hosting::settings_from_environment();
  const isa::Architecture& gpu = settings.gpu.for_target(workload::default_hosted_sm).architecture;
  *summary = {
      .sm = gpu.sm,
      .cuda_version = CUDA_VERSION,
      .clock_megahertz = static_cast<std::uint32_t>(device_attribute(gpu, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000),
      .total_bytes = Regions::capacity()};
  name_of(gpu).copy(summary->name.data(), summary->name.size() - 1);
  // This fails if the driver has not started, and then nothing is used.
  call([&] { summary->used_bytes = Regions::capacity() - device().regions.free_bytes(); });
  return true;
} catch (...) {
  code_of_current_exception();
  return false;
}

CUresult cuDeviceGetCount(int* count) {
  return answer(count, [] { return 1; });
}

CUresult cuDeviceGet(CUdevice* result, int ordinal) {
  return answer_for(ordinal, result, [&] { return ordinal; });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice ordinal) {
  return call([&] { give_text(ordinal, name, room, name_of(device().engine.architecture())); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice ordinal) {
  return answer_for(ordinal, uuid, [] { return std::bit_cast<CUuuid>(device_uuid); });
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice ordinal) { return cuDeviceGetUuid_v2(uuid, ordinal); }

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice ordinal) {
  return answer_for(ordinal, bytes, [] { return Regions::capacity(); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice ordinal) {
  return answer_for(ordinal, value, [&] { return device_attribute(device().engine.architecture(), attribute); });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice ordinal) {
  const CUresult result = cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, ordinal);
  if (result != CUDA_SUCCESS) return result;
  return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, ordinal);
}

CUresult cuDeviceGetExecAffinitySupport(int* supported, CUexecAffinityType, CUdevice ordinal) {
  return answer_for(ordinal, supported, [] { return 0; });
}

CUresult cuDeviceGetPCIBusId(char* id, int room, CUdevice ordinal) {
  return call([&] { give_text(ordinal, id, room, std::string(bus_id)); });
}

CUresult cuDeviceGetByPCIBusId(CUdevice* ordinal, const char* id) {
  return answer(ordinal, [&] {
    // Our PCI bus ID is all zeros, however it is abbreviated.
    const std::string_view text = &at(id);
    require(text.find(':') != std::string_view::npos);
    require(text.find_first_not_of(bus_id) == std::string_view::npos, CUDA_ERROR_INVALID_DEVICE);
    return 0;
  });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice ordinal, CUdevice peer) {
  return answer_for(ordinal, can, [&] {
    check_ordinal(peer);
    return 0;
  });
}

// These need two devices.
CUresult cuDeviceGetP2PAttribute(int*, CUdevice_P2PAttribute, CUdevice, CUdevice) {
  return call([] { throw Error(CUDA_ERROR_INVALID_DEVICE); });
}
CUresult cuCtxEnablePeerAccess(CUcontext, unsigned) {
  return call([] { throw Error(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED); });
}
CUresult cuCtxDisablePeerAccess(CUcontext) {
  return call([] { throw Error(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED); });
}
