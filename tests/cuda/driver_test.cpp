// What only the driver API has: contexts, modules, linking, virtual memory and the addresses of its calls.
#include <dlfcn.h>

#include <string>

#include "tests/cuda/device_test.h"

namespace ptxemu::cuda {
namespace {

class Driver : public DeviceTest {
 protected:
  static CUfunction load(const void* image, const char* name) {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    EXPECT_OK(cuModuleLoadData(&module, image));
    EXPECT_OK(cuModuleGetFunction(&function, module, name));
    return function;
  }
  static CUresult launch(CUfunction function, void** arguments, void** extra = nullptr) {
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra);
  }

  const std::string header = ".version 8.0\n.target sm_80\n.address_size 64\n";
};

TEST_F(Driver, ArgumentsMayComeInOneBufferThatHoldsThemAll) {
  struct {
    unsigned* word;
    unsigned digit;
  } packed = {device_words(), 4};
  std::size_t size = 12;
  std::array<void*, 5> extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                                CU_LAUNCH_PARAM_END};
  CUfunction function = load(test_ptx, "append");
  EXPECT_OK(launch(function, nullptr, extra.data()));
  EXPECT_EQ(read(packed.word), 4U);
  size = 8;
  EXPECT_EQ(launch(function, nullptr, extra.data()), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Driver, AFaultRuinsOnlyItsOwnContext) {
  unsigned* word = device_words();
  CUcontext context = nullptr;
  EXPECT_OK(cuCtxCreate(&context, nullptr, 0, 0));
  CUfunction function = load(test_ptx, "read_table");
  void* null = nullptr;
  void* argument = &null;
  EXPECT_OK(launch(function, &argument));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_OK(cuCtxDestroy(context));

  EXPECT_EQ(launch(function, &argument), CUDA_ERROR_INVALID_HANDLE);
  append(word, 3);
  EXPECT_EQ(read(word), 3U);
  std::thread([] { EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT); }).join();
}

TEST_F(Driver, BadPtxIsExplainedInTheErrorLog) {
  std::array<char, 200> log = {};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values = {log.data(), reinterpret_cast<void*>(log.size())};
  const std::string text = header + ".entry k() { mov.u32 %nowhere, 1; }";
  CUmodule module = nullptr;
  EXPECT_EQ(cuModuleLoadDataEx(&module, text.c_str(), 2, options.data(), values.data()), CUDA_ERROR_INVALID_PTX);
  EXPECT_THAT(log.data(), testing::HasSubstr("%nowhere"));
  EXPECT_EQ(reinterpret_cast<std::size_t>(values[1]), std::string(log.data()).size());
  EXPECT_EQ(cuModuleLoadData(&module, (header + ".entry k() { nonsense; }").c_str()), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(cuModuleLoad(&module, "/no/such/file.ptx"), CUDA_ERROR_FILE_NOT_FOUND);
}

TEST_F(Driver, ALibraryThatLoadsLeavesAnEmptyLog) {
  std::array log = std::to_array("stale");
  std::array options = {CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_INFO_LOG_BUFFER};
  std::array<void*, 2> values = {reinterpret_cast<void*>(log.size()), log.data()};
  CUlibrary library = nullptr;
  EXPECT_OK(cuLibraryLoadData(&library, test_ptx, options.data(), values.data(), 2, nullptr, nullptr, 0));
  EXPECT_STREQ(log.data(), "");
  EXPECT_EQ(values[0], nullptr);
}

TEST_F(Driver, WhatIsLinkedLoadsAsAModule) {
  std::string user = header + R"(.extern .global .u32 answer;
    .visible .entry fetch(.param .u64 word) {
      .reg .b32 %r; .reg .b64 %a;
      ld.param.u64 %a, [word]; ld.global.u32 %r, [answer]; st.global.u32 [%a], %r;
    })";
  std::string definition = header + ".visible .global .u32 answer = 42;";
  CUlinkState link = nullptr;
  EXPECT_OK(cuLinkCreate(0, nullptr, nullptr, &link));
  for (std::string* text : {&user, &definition}) {
    EXPECT_OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, text->data(), text->size() + 1, "part", 0, nullptr, nullptr));
  }
  void* image = nullptr;
  EXPECT_OK(cuLinkComplete(link, &image, nullptr));
  CUfunction function = load(image, "fetch");
  EXPECT_OK(cuLinkDestroy(link));
  unsigned* word = device_words();
  void* argument = &word;
  EXPECT_OK(launch(function, &argument));
  EXPECT_EQ(read(word), 42U);
}

TEST_F(Driver, TheDeviceRuntimesGridBarrierNeedsNoLibrary) {
  // Twice over, every thread counts itself, waits, and adds the count that it sees to a sum.
  const std::string ptx = header + R"(
    .extern .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope);
    .extern .func (.param .b32 error) cudaCGSynchronize(.param .b64 handle, .param .b32 flags);
    .visible .entry count(.param .u64 words) {
      .reg .b64 %a, %grid; .reg .b32 %seen, %error, %round; .reg .pred %p;
      ld.param.u64 %a, [words]; mov.u32 %round, 0;
      call (%grid), cudaCGGetIntrinsicHandle, (1);
    again:
      red.add.u32 [%a], 1;
      call (%error), cudaCGSynchronize, (%grid, 0);
      ld.u32 %seen, [%a]; red.add.u32 [%a+4], %seen;
      call (%error), cudaCGSynchronize, (%grid, 0);
      add.u32 %round, %round, 1; setp.lt.u32 %p, %round, 2;
      @%p bra again;
    })";
  unsigned* words = device_words(2);
  void* argument = static_cast<void*>(&words);
  EXPECT_OK(cuLaunchCooperativeKernel(load(ptx.c_str(), "count"), 3, 2, 1, 25, 2, 1, 0, nullptr, &argument));
  EXPECT_EQ(read(words + 1), 300U * 300 + 300U * 600);
}

TEST_F(Driver, PtxFromBeforeAddressSizeHasTheHostsPointers) {
  CUfunction function = load(R"(.version 1.4
    .target sm_10
    .entry store(.param .u64 word) { .reg .u64 %a; ld.param.u64 %a, [word]; st.global.u32 [%a], 7; })",
                             "store");
  unsigned* word = device_words();
  void* argument = static_cast<void*>(&word);
  EXPECT_OK(launch(function, &argument));
  EXPECT_EQ(read(word), 7U);
}

TEST_F(Driver, ALibrarysKernelOutlastsAReset) {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  EXPECT_OK(cuLibraryLoadData(&library, test_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  EXPECT_EQ(cuLibraryGetKernel(&kernel, library, "absent"), CUDA_ERROR_NOT_FOUND);
  EXPECT_OK(cuLibraryGetKernel(&kernel, library, "read_table"));
  EXPECT_OK(cudaDeviceReset());
  unsigned* word = device_words();
  void* argument = &word;
  EXPECT_OK(launch(reinterpret_cast<CUfunction>(kernel), &argument));
  EXPECT_EQ(read(word), 8U);
  EXPECT_OK(cuLibraryUnload(library));
  EXPECT_EQ(launch(reinterpret_cast<CUfunction>(kernel), &argument), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(Driver, TheBestBlockSizeFillsEverySm) {
  int grid = 0;
  int block = 0;
  EXPECT_OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, load(test_ptx, "append"), nullptr, 0, 700));
  // An SM of sm_80 holds 2048 threads, and there are 108.
  EXPECT_EQ(block, 512);
  EXPECT_EQ(grid, 4 * 108);
}

TEST_F(Driver, TwoMappingsOfOneAllocationShowTheSameBytes) {
  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  std::size_t size = 0;
  CUdeviceptr start = 0;
  CUmemGenericAllocationHandle memory = 0;
  EXPECT_OK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  EXPECT_OK(cuMemAddressReserve(&start, 2 * size, 0, 0, 0));
  EXPECT_OK(cuMemCreate(&memory, size, &properties, 0));
  EXPECT_OK(cuMemMap(start, size, 0, memory, 0));
  EXPECT_OK(cuMemMap(start + size, size, 0, memory, 0));
  EXPECT_OK(cuMemRelease(memory));
  EXPECT_EQ(cuMemsetD32(start, 0, 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuMemSetAccess(start, 2 * size, &access, 1));

  EXPECT_OK(cuMemsetD32(start + size - 4, 5, 2));
  append(reinterpret_cast<unsigned*>(start), 6);
  EXPECT_EQ(read(reinterpret_cast<unsigned*>(start + size)), 56U);
  EXPECT_EQ(cuMemAddressFree(start, 2 * size), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuMemUnmap(start, 2 * size));
  EXPECT_OK(cuMemAddressFree(start, 2 * size));
}

TEST_F(Driver, AVersionAndAFlagPickACallsSymbol) {
  CUdriverProcAddressQueryResult status = {};
  const auto address_of = [&](const char* name, int version, cuuint64_t flags = 0) {
    void* address = nullptr;
    EXPECT_OK(cuGetProcAddress(name, &address, version, flags, &status));
    return address;
  };
  const auto symbol = [](const char* name) { return dlsym(RTLD_DEFAULT, name); };
  EXPECT_EQ(address_of("cuCtxSynchronize", 12090), symbol("cuCtxSynchronize"));
  EXPECT_EQ(address_of("cuCtxSynchronize", 13000), symbol("cuCtxSynchronize_v2"));
  EXPECT_EQ(address_of("cuCtxCreate", 11040), symbol("cuCtxCreate_v3"));
  EXPECT_EQ(address_of("cuMemcpyHtoD", 7000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM),
            symbol("cuMemcpyHtoD_v2_ptds"));
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_SUCCESS);
  EXPECT_EQ(address_of("cuLaunchKernelEx", 9000), nullptr);
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  EXPECT_EQ(address_of("cuNothing", 13000), nullptr);
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

TEST_F(Driver, RefusesTheModulesThatAGpusDriverDoes) {
  const auto result_of = [](const std::string& text) {
    CUmodule module = nullptr;
    return cuModuleLoadData(&module, text.c_str());
  };
  EXPECT_EQ(result_of("hello"), CUDA_ERROR_INVALID_IMAGE);
  EXPECT_EQ(result_of(".version 99.0\n.target sm_80\n.entry k() {}"), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  EXPECT_EQ(result_of(".version 6.0\n.target sm_80\n.address_size 64\n.entry k() {}"), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(result_of(header + ".entry k() .maxntid 32 .reqntid 32 {}"), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(result_of(header + ".extern .func f(); .entry k() { call f; }"), CUDA_ERROR_INVALID_PTX);
}

// With 1 KiB reserved for each block, and carveouts of 8, 64, 100 and 164 KiB.
TEST_F(Driver, ACarveoutLimitsOccupancyButLeavesRoomForOneBlock) {
  CUfunction kernel = load((header + ".entry k() {}").c_str(), "k");
  const auto blocks_at = [&](int percent, std::size_t shared) {
    int blocks = 0;
    EXPECT_OK(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percent));
    EXPECT_OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 32, shared));
    return blocks;
  };
  EXPECT_EQ(blocks_at(0, 0), 8);
  EXPECT_EQ(blocks_at(0, 40000), 1);
  EXPECT_EQ(blocks_at(25, 8192), 7);
  EXPECT_EQ(blocks_at(50, 8192), 11);
  EXPECT_EQ(blocks_at(100, 8192), 18);
}

}  // namespace
}  // namespace ptxemu::cuda
