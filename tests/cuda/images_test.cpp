// Arrays, and texture and surface objects, through the runtime and so through the driver.
#include <algorithm>
#include <numeric>

#include "tests/cuda/device_test.h"

namespace ptxemu::cuda {
namespace {

using testing::ElementsAre;

constexpr cudaChannelFormatDesc words = {32, 0, 0, 0, cudaChannelFormatKindUnsigned};

class Images : public DeviceTest {
 protected:
  // Its words count from 0.
  static cudaArray_t counting_array(cudaExtent extent, unsigned flags = 0) {
    cudaArray_t array = nullptr;
    EXPECT_OK(cudaMalloc3DArray(&array, &words, extent, flags));
    extent.depth = std::max<std::size_t>(extent.depth, 1);
    std::vector<unsigned> values(extent.width * extent.height * extent.depth);
    std::iota(values.begin(), values.end(), 0);
    const cudaMemcpy3DParms copy{.srcPtr = {values.data(), 4 * extent.width, extent.width, extent.height},
                                 .dstArray = array,
                                 .extent = extent,
                                 .kind = cudaMemcpyHostToDevice};
    EXPECT_OK(cudaMemcpy3D(&copy));
    return array;
  }

  static cudaResourceDesc resource_of(cudaArray_t array) { return {cudaResourceTypeArray, {.array = {array}}}; }

  // The first channel at the origin of a layer.
  static unsigned fetch(cudaTextureObject_t texture, unsigned layer) {
    CUmodule module = nullptr;
    CUfunction kernel = nullptr;
    EXPECT_OK(cuModuleLoadData(&module, R"(.version 8.0
      .target sm_80
      .address_size 64
      .entry fetch(.param .u64 texture, .param .u32 layer, .param .u64 out) {
        .reg .b32 %r<4>; .reg .b64 %a;
        ld.param.u64 %a, [texture]; ld.param.u32 %r0, [layer];
        tex.a2d.v4.u32.s32 {%r0, %r1, %r2, %r3}, [%a, {%r0, 0, 0, 0}];
        ld.param.u64 %a, [out]; st.global.u32 [%a], %r0;
      })"));
    EXPECT_OK(cuModuleGetFunction(&kernel, module, "fetch"));
    unsigned* out = device_words();
    std::array<void*, 3> arguments = {&texture, &layer, &out};
    EXPECT_OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments.data(), nullptr));
    return read(out);
  }
};

TEST_F(Images, ABoxCountsElementsInAnArrayAndMustLieInsideIt) {
  std::array<unsigned, 2> out{};
  cudaMemcpy3DParms copy{.srcArray = counting_array({3, 2, 2}),
                         .srcPos = {1, 1, 1},
                         .dstPtr = {out.data(), 8, 2, 1},
                         .extent = {2, 1, 1},
                         .kind = cudaMemcpyDeviceToHost};
  EXPECT_OK(cudaMemcpy3D(&copy));
  EXPECT_THAT(out, ElementsAre(10, 11));
  copy.srcPos.x = 2;
  EXPECT_EQ(cudaMemcpy3D(&copy), cudaErrorInvalidValue);
}

TEST_F(Images, ALinearCopyRunsOnFromRowToRow) {
  const cudaArray_t array = counting_array({3, 3, 0});
  std::array<unsigned, 5> out{};
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  EXPECT_OK(cudaMemcpyFromArray(out.data(), array, 8, 0, sizeof out, cudaMemcpyDeviceToHost));
  EXPECT_THAT(out, ElementsAre(2, 3, 4, 5, 6));
  EXPECT_EQ(cudaMemcpyFromArray(out.data(), array, 8, 1, sizeof out, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EXPECT_OK(cuMemcpyAtoH(out.data(), reinterpret_cast<CUarray>(array), 4, 4));
  EXPECT_EQ(out[0], 1U);
}

TEST_F(Images, AnArrayNeedsAValidFormatAndExtent) {
  cudaArray_t array = nullptr;
  const cudaChannelFormatDesc three = {8, 8, 8, 0, cudaChannelFormatKindUnsigned};
  EXPECT_EQ(cudaMallocArray(&array, &three, 4), cudaErrorInvalidChannelDescriptor);
  EXPECT_EQ(cudaMallocArray(&array, &words, 131073), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMalloc3DArray(&array, &words, {4, 4, 5}, cudaArrayCubemap), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMallocArray(&array, &words, 4, 4, cudaArraySparse), cudaErrorNotSupported);
}

TEST_F(Images, MipmapLevelsHalveDownToOneTexelAndEndWithTheirArray) {
  cudaMipmappedArray_t mipmap = nullptr;
  cudaArray_t level = nullptr;
  cudaExtent extent{};
  EXPECT_OK(cudaMallocMipmappedArray(&mipmap, &words, {10, 2, 3}, 99, cudaArrayLayered));
  EXPECT_EQ(cudaGetMipmappedArrayLevel(&level, mipmap, 4), cudaErrorInvalidValue);
  EXPECT_OK(cudaGetMipmappedArrayLevel(&level, mipmap, 2));
  EXPECT_OK(cudaArrayGetInfo(nullptr, &extent, nullptr, level));
  EXPECT_THAT((std::array{extent.width, extent.height, extent.depth}), ElementsAre(2, 1, 3));
  EXPECT_OK(cudaFreeMipmappedArray(mipmap));
  EXPECT_EQ(cudaArrayGetInfo(nullptr, &extent, nullptr, level), cudaErrorInvalidResourceHandle);
}

TEST_F(Images, AViewHasItsOwnFormatAndLayers) {
  const cudaResourceDesc resource = resource_of(counting_array({16, 10, 3}, cudaArrayLayered));
  const cudaTextureDesc sampling{};
  const cudaResourceViewDesc view{cudaResViewFormatUnsignedChar4, 16, 10, 3, 0, 0, 1, 2};
  cudaTextureObject_t texture = 0;
  EXPECT_OK(cudaCreateTextureObject(&texture, &resource, &sampling, &view));
  EXPECT_EQ(fetch(texture, 1), 320U % 256);
}

TEST_F(Images, AnObjectRemembersItsDescriptionUntilItIsDestroyed) {
  const cudaResourceDesc resource = resource_of(counting_array({2, 2, 0}));
  cudaTextureDesc sampling{.filterMode = cudaFilterModeLinear, .normalizedCoords = 1};
  cudaTextureObject_t texture = 0;
  EXPECT_EQ(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), cudaErrorInvalidFilterSetting);
  sampling.filterMode = cudaFilterModePoint;
  EXPECT_OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  sampling = {};
  EXPECT_OK(cudaGetTextureObjectTextureDesc(&sampling, texture));
  EXPECT_EQ(sampling.normalizedCoords, 1);
  EXPECT_EQ(cudaDestroySurfaceObject(texture), cudaErrorInvalidValue);
  EXPECT_OK(cudaDestroyTextureObject(texture));
  EXPECT_EQ(cudaGetTextureObjectTextureDesc(&sampling, texture), cudaErrorInvalidValue);
}

}  // namespace
}  // namespace ptxemu::cuda
