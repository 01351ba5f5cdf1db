// Tensor maps that the driver encodes, as a kernel sees them.
#include <array>
#include <numeric>

#include "tests/cuda/device_test.h"

namespace ptxemu::cuda {
namespace {

// Copies the box of 4 by 2 words at (4, 2) to `out`.
constexpr const char* copy_box_ptx = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .entry copy_box(.param .align 64 .b8 map[128], .param .u64 out) {
  .shared .align 128 .b8 box[32]; .shared .align 8 .b64 barrier;
  .reg .b64 %map, %out; .reg .b32 %x, %y; .reg .pred %done;
  mov.b64 %map, map; cvta.param.u64 %map, %map; ld.param.u64 %out, [out]; mov.b32 %x, 4; mov.b32 %y, 2;
  mbarrier.init.shared.b64 [barrier], 1;
  mbarrier.arrive.expect_tx.shared.b64 _, [barrier], 32;
  cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [box], [%map, {%x, %y}], [barrier];
wait:
  mbarrier.try_wait.parity.shared.b64 %done, [barrier], 0;
  @!%done bra wait;
  cp.async.bulk.global.shared::cta.bulk_group [%out], [box], 32;
  cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
}
)";

class TensorMaps : public DeviceTest {
 protected:
  // Four rows of 8 words, which count up from `first`.
  static unsigned* matrix(unsigned first) {
    std::array<unsigned, 32> words{};
    std::iota(words.begin(), words.end(), first);
    unsigned* copy = device_words(words.size());
    EXPECT_OK(cudaMemcpy(copy, words.data(), sizeof words, cudaMemcpyDefault));
    return copy;
  }

  // The tensor leaves out the last column.
  CUresult encode(void* address, cuuint64_t pitch = 32) {
    const std::array<cuuint64_t, 2> size = {7, 4};
    const std::array<cuuint32_t, 2> box = {4, 2};
    const std::array<cuuint32_t, 2> steps = {1, 1};
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, address, size.data(), &pitch, box.data(),
                                  steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                  CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  }

  std::array<unsigned, 8> box() {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    EXPECT_OK(cuModuleLoadData(&module, copy_box_ptx));
    EXPECT_OK(cuModuleGetFunction(&function, module, "copy_box"));
    std::array<unsigned, 8> words{};
    unsigned* out = device_words(words.size());
    std::array<void*, 2> arguments = {&map, static_cast<void*>(&out)};
    EXPECT_OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments.data(), nullptr));
    EXPECT_OK(cudaMemcpy(words.data(), out, sizeof words, cudaMemcpyDefault));
    return words;
  }

  CUtensorMap map{};
};

TEST_F(TensorMaps, ACopyFollowsTheMapAndANewAddressChangesNothingElse) {
  EXPECT_OK(encode(matrix(0)));
  EXPECT_THAT(box(), testing::ElementsAre(20, 21, 22, 0, 28, 29, 30, 0));
  EXPECT_OK(cuTensorMapReplaceAddress(&map, matrix(100)));
  EXPECT_THAT(box(), testing::ElementsAre(120, 121, 122, 0, 128, 129, 130, 0));
}

TEST_F(TensorMaps, AddressesAndPitchesMustBeMultiplesOf16) {
  unsigned* words = matrix(0);
  EXPECT_EQ(encode(words + 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(encode(words, 28), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(encode(words));
  EXPECT_EQ(cuTensorMapReplaceAddress(&map, words + 1), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(TensorMaps, OnlyAMapThatWasEncodedTakesANewAddress) {
  EXPECT_EQ(cuTensorMapReplaceAddress(&map, matrix(0)), CUDA_ERROR_INVALID_VALUE);
}

}  // namespace
}  // namespace ptxemu::cuda
