#include "cuda/runtime/channels.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "cuda/generated.h"
#include "cuda/runtime/call.h"

namespace ptxemu::cuda::runtime {
namespace {

struct FormatPair {
  cudaChannelFormatDesc channels;
  Format format;
};

std::vector<FormatPair> list_format_pairs() {
  std::vector<FormatPair> all = {
      {{10, 10, 10, 2, cudaChannelFormatKindUnsignedNormalized1010102}, {CU_AD_FORMAT_UNORM_INT_101010_2, 4}}};
  // Adds the formats with 1, 2 and 4 channels. `step` is 1 where each of those has its own enumerator.
  const auto add = [&](cudaChannelFormatKind kind, int bits, CUarray_format format, int step = 0) {
    for (int i = 0; i < 3; ++i) {
      const int rest = i == 2 ? bits : 0;
      all.push_back({{bits, i > 0 ? bits : 0, rest, rest, static_cast<cudaChannelFormatKind>(kind + i * step)},
                     {static_cast<CUarray_format>(format + i * step), 1U << i}});
    }
  };
  add(cudaChannelFormatKindUnsigned, 8, CU_AD_FORMAT_UNSIGNED_INT8);
  add(cudaChannelFormatKindUnsigned, 16, CU_AD_FORMAT_UNSIGNED_INT16);
  add(cudaChannelFormatKindUnsigned, 32, CU_AD_FORMAT_UNSIGNED_INT32);
  add(cudaChannelFormatKindSigned, 8, CU_AD_FORMAT_SIGNED_INT8);
  add(cudaChannelFormatKindSigned, 16, CU_AD_FORMAT_SIGNED_INT16);
  add(cudaChannelFormatKindSigned, 32, CU_AD_FORMAT_SIGNED_INT32);
  add(cudaChannelFormatKindFloat, 16, CU_AD_FORMAT_HALF);
  add(cudaChannelFormatKindFloat, 32, CU_AD_FORMAT_FLOAT);
  add(cudaChannelFormatKindUnsignedNormalized8X1, 8, CU_AD_FORMAT_UNORM_INT8X1, 1);
  add(cudaChannelFormatKindUnsignedNormalized16X1, 16, CU_AD_FORMAT_UNORM_INT16X1, 1);
  add(cudaChannelFormatKindSignedNormalized8X1, 8, CU_AD_FORMAT_SNORM_INT8X1, 1);
  add(cudaChannelFormatKindSignedNormalized16X1, 16, CU_AD_FORMAT_SNORM_INT16X1, 1);
  return all;
}

template <class Test>
const FormatPair& equivalence_where(Test test) {
  static const std::vector<FormatPair> all = list_format_pairs();
  const auto found = std::ranges::find_if(all, test);
  require(found != all.end(), cudaErrorInvalidChannelDescriptor);
  return *found;
}

}  // namespace

Format format_of(const cudaChannelFormatDesc& channels) {
  if (channels.f == cudaChannelFormatKindNV12 || (channels.f >= cudaChannelFormatKindUnsignedBlockCompressed1 &&
                                                  channels.f <= cudaChannelFormatKindUnsignedBlockCompressed7SRGB)) {
    throw Failure(static_cast<cudaError_t>(unimplemented("a block-compressed or video format")));
  }
  const auto matches = [&](const FormatPair& row) {
    return std::memcmp(&row.channels, &channels, sizeof channels) == 0;
  };
  return equivalence_where(matches).format;
}

cudaChannelFormatDesc channels_of(Format format) {
  const auto matches = [&](const FormatPair& row) {
    return row.format.format == format.format && row.format.channels == format.channels;
  };
  return equivalence_where(matches).channels;
}

ArrayInfo info_of(CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR found{};
  drive(cuArray3DGetDescriptor_v2, &found, array);
  return {channels_of({found.Format, found.NumChannels}), {found.Width, found.Height, found.Depth}, found.Flags};
}

}  // namespace ptxemu::cuda::runtime
