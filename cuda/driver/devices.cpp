// The calls about devices. There is only one, so it has no peers.
#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>

#include "cuda/core/attributes.h"
#include "cuda/driver/call.h"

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

void give_text(CUdevice ordinal, char* buffer, int room, const std::string& text) {
  check_ordinal(ordinal);
  require(buffer != nullptr && room > 0);
  std::snprintf(buffer, room, "%s", text.c_str());
}

}  // namespace

CUresult cuDeviceGetCount(int* count) {
  return answer(count, [] { return 1; });
}

CUresult cuDeviceGet(CUdevice* result, int ordinal) {
  return answer_for(ordinal, result, [&] { return ordinal; });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice ordinal) {
  return call([&] { give_text(ordinal, name, room, "ptxemu " + device().engine.architecture().name()); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice ordinal) {
  return answer_for(ordinal, uuid, [] { return CUuuid{"ptxemu device 0"}; });
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice ordinal) { return cuDeviceGetUuid_v2(uuid, ordinal); }

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice ordinal) {
  return answer_for(ordinal, bytes, [] { return device().regions.capacity(); });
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
