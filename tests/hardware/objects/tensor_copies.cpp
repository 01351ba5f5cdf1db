// Probes of tensor copies. The results are all of a tile of shared memory after a load, or of the tensor after a store.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "tests/hardware/objects/objects.h"

namespace ptxemu::test {
namespace {

using isa::Type;

constexpr std::uint32_t area = 8192;  // the bytes of the tile, and of the tensor
constexpr std::uint32_t words_per_thread = area / 8 / threads_per_probe_block;

struct Element {
  std::string_view name;
  CUtensorMapDataType code;
  Type type;
  std::vector<std::string_view> reductions;
};

const Element words{
    "u32", CU_TENSOR_MAP_DATA_TYPE_UINT32, Type::u32, {"add", "min", "max", "inc", "dec", "and", "or", "xor"}};
const Element halves{"f16", CU_TENSOR_MAP_DATA_TYPE_FLOAT16, Type::f16, {"add", "min", "max"}};
const std::vector<Element> elements{
    words,
    halves,
    {"u8", CU_TENSOR_MAP_DATA_TYPE_UINT8, Type::u8},
    {"s32", CU_TENSOR_MAP_DATA_TYPE_INT32, Type::s32, {"add", "min", "max"}},
    {"u64", CU_TENSOR_MAP_DATA_TYPE_UINT64, Type::u64, {"add", "min", "max", "xor"}},
    {"s64", CU_TENSOR_MAP_DATA_TYPE_INT64, Type::s64, {"min", "max"}},
    {"bf16", CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, Type::bf16, {"add", "min", "max"}},
    {"f32", CU_TENSOR_MAP_DATA_TYPE_FLOAT32, Type::f32, {"add"}},
    {"f32_ftz", CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ, Type::f32, {"add"}},
    {"tf32", CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, Type::f32, {"add"}},
    {"tf32_ftz", CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ, Type::f32, {"add"}},
    {"f64", CU_TENSOR_MAP_DATA_TYPE_FLOAT64, Type::f64, {"add"}},
};

Draw full_words_of(Type type) {
  return [type, draw = edges_then_random(type, 2)](std::uint32_t thread, Random& random) {
    std::uint64_t word = 0;
    for (std::uint32_t at = 0; at < 64; at += isa::bits_of(type)) word |= draw(thread, random) << at;
    return word;
  };
}

// The tensor's rows are 256 bytes apart, its planes 2048, and its volumes 4096.
struct Copy {
  Element element = words;
  std::vector<cuuint64_t> dims;
  std::vector<cuuint32_t> box;
  std::vector<int> corner;
  std::vector<cuuint32_t> steps{1, 1, 1, 1};
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  CUtensorMapInterleave interleave = CU_TENSOR_MAP_INTERLEAVE_NONE;
  bool fills_with_nan = false;
  // "load", "store" or a reduction.
  std::string_view action = "load";

  std::string name() const {
    return fmt::format("{} {} dims={} box={} at={} steps={} swizzle={} interleave={}{}", action, element.name,
                       fmt::join(dims, "x"), fmt::join(box, "x"), fmt::join(corner, ","),
                       fmt::join(std::span(steps).first(dims.size()), ","), static_cast<int>(swizzle),
                       static_cast<int>(interleave), fills_with_nan ? " nan" : "");
  }

  std::uint32_t bytes() const {
    const bool interleaved = interleave != CU_TENSOR_MAP_INTERLEAVE_NONE;
    std::uint32_t count = interleaved ? 16 * interleave : isa::bytes_of(element.type);
    for (std::size_t i = 0; i < box.size(); ++i) {
      if (!interleaved || i != box.size() - 2) count *= i == 0 && !interleaved ? box[i] : (box[i] - 1) / steps[i] + 1;
    }
    return count;
  }

  // The map, and then the tensor's address.
  Words arguments() const {
    Random random(4);
    Words data(area / 8);
    std::ranges::generate(data, [&, draw = full_words_of(element.type)] { return draw(0, random); });
    CUdeviceptr tensor = 0;
    require(cuMemAlloc(&tensor, area));
    require(cuMemcpyHtoD(tensor, data.data(), area));
    CUtensorMap map;
    const std::array<cuuint64_t, 3> strides{256, 2048, 4096};
    require(cuTensorMapEncodeTiled(&map, element.code, dims.size(), std::bit_cast<void*>(tensor), dims.data(),
                                   strides.data(), box.data(), steps.data(), interleave, swizzle,
                                   CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                   static_cast<CUtensorMapFloatOOBfill>(fills_with_nan)));
    Words all(std::begin(map.opaque), std::end(map.opaque));
    all.push_back(tensor);
    return all;
  }

  // It gives up waiting, so that a wrong count of bytes shows in %p1.
  std::string instructions() const {
    const std::string place = fmt::format("[%common, {{{}}}]", fmt::join(corner, ", "));
    if (action != "load") {
      return fmt::format(
          "cp{}.async.bulk.tensor.{}d.global.shared::cta{}.bulk_group {}, [tile];\n"
          "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; setp.eq.u32 %p1, %t, 0;",
          action == "store" ? "" : ".reduce", dims.size(), action == "store" ? "" : fmt::format(".{}", action), place);
    }
    return fmt::format(R"(
      mbarrier.init.shared.b64 [done], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [done], {};
      cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], {}, [done];
      mov.u32 %r2, 0;
wait: nanosleep.u32 1000; mbarrier.test_wait.parity.shared.b64 %p1, [done], 0;
      add.u32 %r2, %r2, 1; setp.lt.and.u32 %p2, %r2, 1000, !%p1; @%p2 bra wait; nanosleep.u32 100000;)",
                       bytes(), dims.size(), place);
  }
};

Probe probe_of(const Copy& copy) {
  ProbeWriter writer;
  const bool loads = copy.action == "load";
  std::string fill;
  std::string dump;
  for (std::uint32_t offset = 0; offset < 8 * words_per_thread; offset += 8) {
    fill += fmt::format("st.shared.b64 [%r1+{}], {};\n", offset,
                        writer.source(Type::b64, full_words_of(copy.element.type)));
    dump += fmt::format("ld.volatile.{}.b64 {}, [{}+{}];\n", loads ? "shared" : "global", writer.result(Type::b64),
                        loads ? "%r1" : "%d0", offset);
  }
  const std::string body =
      fmt::format(R"(
      .shared .align 1024 .b8 tile[{0}]; .shared .b64 done;
      mov.u32 %r1, tile; mad.lo.u32 %r1, %t, {1}, %r1; ld.global.u64 %d0, [%common+128]; mad.wide.u32 %d0, %t, {1}, %d0;
      {2}
      fence.proxy.async; bar.sync 0; setp.ne.u32 %p0, %t, 0; mov.pred %p1, 0; @%p0 bra copied;
      fence.proxy.tensormap::generic.acquire.sys [%common], 128;
      {3}
      fence.proxy.async; membar.gl;
copied: bar.sync 0;
      {4} mov.pred {5}, %p1;)",
                  area, 8 * words_per_thread, fill, copy.instructions(), dump, writer.result(Type::pred));
  return writer.finish(copy.name(), body, threads_per_probe_block, copy.arguments());
}

}  // namespace

void tensor_copy_probes(const ProbeVisitor& visit) {
  for (const Element& element : elements) {
    const std::uint32_t row = 256 / isa::bytes_of(element.type);
    const bool is_float = isa::kind_of(element.type) == isa::TypeKind::floating;
    Copy copy{
        .element = element, .dims = {row - 3, 30}, .box = {row, 32}, .corner = {0, -1}, .fills_with_nan = is_float};
    visit(probe_of(copy));
    copy.corner = {0, 1};
    copy.action = "store";
    visit(probe_of(copy));
    copy.dims[0] = row;
    for (const std::string_view reduction : element.reductions) {
      copy.action = reduction;
      visit(probe_of(copy));
    }
  }
  for (const std::string_view action : {"load", "store"}) {
    visit(probe_of({.dims = {100}, .box = {64}, .corner = {60}, .action = action}));
    visit(probe_of({.dims = {64, 8, 4}, .box = {16, 7, 3}, .corner = {4, 2, 1}, .steps = {1, 3, 2}, .action = action}));
    for (const auto swizzle : {CU_TENSOR_MAP_SWIZZLE_32B, CU_TENSOR_MAP_SWIZZLE_64B, CU_TENSOR_MAP_SWIZZLE_128B}) {
      for (const cuuint32_t width : {4U, 4U << swizzle}) {
        visit(probe_of(
            {.dims = {64, 8, 4}, .box = {width, 6, 3}, .corner = {40, 3, 0}, .swizzle = swizzle, .action = action}));
      }
    }
    visit(probe_of({.dims = {64, 8, 4}, .box = {16, 4, 2}, .corner = {4, 2, 1}, .steps = {2, 1, 1}, .action = action}));
    for (const auto interleave : {CU_TENSOR_MAP_INTERLEAVE_16B, CU_TENSOR_MAP_INTERLEAVE_32B}) {
      for (const cuuint32_t step : {1, 2}) {
        Copy copy{.element = halves,
                  .dims = {7, 8, 4},
                  .box = {8, action == "load" ? 1U : 3U, 2},
                  .corner = {1, 2, 1},
                  .steps = {step, 1, 1, 1},
                  .swizzle = static_cast<CUtensorMapSwizzle>(interleave - 1),
                  .interleave = interleave,
                  .action = action};
        visit(probe_of(copy));
      }
    }
  }
}

}  // namespace ptxemu::test
