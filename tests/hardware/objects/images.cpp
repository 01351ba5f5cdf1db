// Probes of textures and surfaces.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "tests/hardware/objects/objects.h"

namespace ptxemu::test {
namespace {

using isa::Type;

constexpr std::uint32_t threads = 512;

struct Format {
  std::string_view name;
  CUarray_format stored;
  Type element;
  unsigned channels;
  unsigned flags = 0;

  std::size_t size() const { return std::size_t{isa::bytes_of(element)} * channels; }
  bool gives_integers() const { return (flags & CU_TRSF_READ_AS_INTEGER) != 0; }
};

constexpr Format floats{"f32x2", CU_AD_FORMAT_FLOAT, Type::f32, 2};
constexpr auto formats = std::to_array<Format>({
    floats,
    {"f16x4", CU_AD_FORMAT_HALF, Type::f16, 4},
    {"unorm8x4", CU_AD_FORMAT_UNSIGNED_INT8, Type::u8, 4},
    {"snorm8x2", CU_AD_FORMAT_SIGNED_INT8, Type::u8, 2},
    {"unorm16x1", CU_AD_FORMAT_UNSIGNED_INT16, Type::u16, 1},
    {"snorm16x2", CU_AD_FORMAT_SIGNED_INT16, Type::u16, 2},
    {"u32x1", CU_AD_FORMAT_UNSIGNED_INT32, Type::u32, 1, CU_TRSF_READ_AS_INTEGER},
    {"u8x2", CU_AD_FORMAT_UNSIGNED_INT8, Type::u8, 2, CU_TRSF_READ_AS_INTEGER},
    {"s16x4", CU_AD_FORMAT_SIGNED_INT16, Type::u16, 4, CU_TRSF_READ_AS_INTEGER},
});

struct Shape {
  std::string_view geometry;
  std::array<std::size_t, 3> extent;
  unsigned flags = 0;
  unsigned levels = 0;

  bool is_cube() const { return (flags & CUDA_ARRAY3D_CUBEMAP) != 0; }
  bool is_layered() const { return (flags & CUDA_ARRAY3D_LAYERED) != 0; }
  std::size_t axes() const { return is_cube() || geometry == "3d" ? 3 : geometry.ends_with("2d") ? 2 : 1; }
};

constexpr Shape line{"1d", {13}};
constexpr Shape plane{"2d", {32, 16}};
constexpr Shape odd_plane{"2d", {13, 7}};
constexpr Shape volume{"3d", {8, 4, 8}};
constexpr Shape layers{"a2d", {8, 8, 3}, CUDA_ARRAY3D_LAYERED};
constexpr Shape cube{"cube", {4, 4, 6}, CUDA_ARRAY3D_CUBEMAP};
constexpr Shape mipmap{"2d", {16, 16}, 0, 5};

void fill(CUarray array, const Format& format, Random& random) {
  CUDA_ARRAY3D_DESCRIPTOR size{};
  require(cuArray3DGetDescriptor(&size, array));
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                     .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                     .dstArray = array,
                     .WidthInBytes = size.Width * format.size(),
                     .Height = std::max<std::size_t>(size.Height, 1),
                     .Depth = std::max<std::size_t>(size.Depth, 1)};
  Words texels(copy.WidthInBytes * copy.Height * copy.Depth / 8 + 1);
  for (std::uint64_t& word : texels) word = matrix_elements(format.element, 0, random);
  copy.srcHost = texels.data();
  copy.srcPitch = copy.WidthInBytes;
  copy.srcHeight = copy.Height;
  require(cuMemcpy3D(&copy));
}

CUDA_RESOURCE_DESC resource_of(const Format& format, const Shape& shape, unsigned flags = 0) {
  const auto [width, height, depth] = shape.extent;
  const CUDA_ARRAY3D_DESCRIPTOR descriptor{width, height, depth, format.stored, format.channels, shape.flags | flags};
  CUDA_RESOURCE_DESC resource{.resType = shape.levels == 0 ? CU_RESOURCE_TYPE_ARRAY : CU_RESOURCE_TYPE_MIPMAPPED_ARRAY};
  Random random(3);
  if (shape.levels == 0) {
    require(cuArray3DCreate(&resource.res.array.hArray, &descriptor));
    fill(resource.res.array.hArray, format, random);
    return resource;
  }
  require(cuMipmappedArrayCreate(&resource.res.mipmap.hMipmappedArray, &descriptor, shape.levels));
  for (unsigned index = 0; index < shape.levels; ++index) {
    CUarray level = nullptr;
    require(cuMipmappedArrayGetLevel(&level, resource.res.mipmap.hMipmappedArray, index));
    fill(level, format, random);
  }
  return resource;
}

enum class Points : std::uint8_t { anywhere, quarters, unusual, integers };

Draw floats_between(float least, float greatest) {
  return [=](std::uint32_t, Random& random) {
    return std::bit_cast<std::uint32_t>(least + (greatest - least) * 0x1p-24F * static_cast<float>(random() >> 40));
  };
}

Draw integers_between(int least, int greatest) {
  return [=](std::uint32_t, Random& random) { return least + random() % (greatest - least + 1); };
}

struct Fetch {
  Format format = floats;
  Shape shape = plane;
  CUfilter_mode filter = CU_TR_FILTER_MODE_POINT;
  CUaddress_mode addressing = CU_TR_ADDRESS_MODE_CLAMP;
  unsigned flags = 0;
  Points points = Points::anywhere;
  std::string_view instruction = "tex";
  CUfilter_mode level_filter = CU_TR_FILTER_MODE_POINT;
  float level_bias = 0;
  bool with_offset = false;

  std::string name() const {
    return fmt::format("{}.{} {} {} {} {} flags={:#x} {}{}{}{}", instruction, shape.geometry,
                       fmt::join(shape.extent, "x"), format.name,
                       filter == CU_TR_FILTER_MODE_POINT ? "point" : "linear",
                       std::array{"wrap", "clamp", "mirror", "border"}[addressing], flags,
                       std::array{"anywhere", "quarters", "unusual", "integers"}[static_cast<int>(points)],
                       level_filter == CU_TR_FILTER_MODE_LINEAR ? " trilinear" : "", level_bias != 0 ? " bias" : "",
                       with_offset ? " offset" : "");
  }

  CUtexObject texture() const {
    const CUDA_RESOURCE_DESC resource =
        resource_of(format, shape, instruction.starts_with("tld4") ? CUDA_ARRAY3D_TEXTURE_GATHER : 0);
    const CUDA_TEXTURE_DESC sampling{.addressMode = {addressing, addressing, addressing},
                                     .filterMode = filter,
                                     .flags = flags | format.flags,
                                     .mipmapFilterMode = level_filter,
                                     .mipmapLevelBias = level_bias,
                                     .maxMipmapLevelClamp = static_cast<float>(shape.levels),
                                     .borderColor = {0.3F, -0.7F, 1.5F, 0.123F}};
    CUtexObject object = 0;
    require(cuTexObjectCreate(&object, &resource, &sampling, nullptr));
    return object;
  }

  Draw coordinate(std::size_t axis) const {
    const int texels = static_cast<int>(shape.extent[axis]);
    const bool normalized = (flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
    const float length = normalized ? 1 : static_cast<float>(texels);
    if (points == Points::integers) return integers_between(-2, texels + 1);
    if (points == Points::anywhere)
      return shape.is_cube() ? floats_between(-1, 1) : floats_between(-0.3F * length, 1.3F * length);
    return [=, *this](std::uint32_t, Random& random) {
      constexpr float infinity = std::numeric_limits<float>::infinity();
      constexpr std::array unusual{
          0.0F, -0.0F, 0.4F, 1.0F, -1e-40F, -1e-30F, infinity, -infinity, std::numeric_limits<float>::quiet_NaN()};
      if (points == Points::unusual) return std::bit_cast<std::uint32_t>(unusual[random() % unusual.size()]);
      if (shape.is_cube())
        return std::bit_cast<std::uint32_t>(std::array{-1.0F, -0.5F, 0.25F, 0.5F, 1.0F}[random() % 5]);
      const auto quarters = static_cast<float>(random() % (12 * texels)) - 4.0F * static_cast<float>(texels);
      return std::bit_cast<std::uint32_t>(quarters / 4 * length / static_cast<float>(texels));
    };
  }
};

// A vector operand has one, two or four elements.
std::string vector_of(std::vector<std::string> elements) {
  if (elements.size() == 3) elements.push_back(elements.back());
  return fmt::format("{{{}}}", fmt::join(elements, ", "));
}

std::string sources_of(ProbeWriter& writer, std::size_t count, const Draw& draw) {
  std::vector<std::string> elements(count);
  for (std::string& element : elements) element = writer.source(Type::b32, draw);
  return vector_of(elements);
}

std::string results_of(ProbeWriter& writer, std::size_t count, Type type = Type::b32) {
  std::vector<std::string> elements(count);
  for (std::string& element : elements) element = writer.result(type);
  return vector_of(elements);
}

constexpr std::string_view load_handle = "ld.global.u64 %d0, [%common];\n";

Probe probe_of(const Fetch& fetch) {
  ProbeWriter writer;
  std::vector<std::string> point;
  if (fetch.shape.is_layered()) point.push_back(writer.source(Type::b32, integers_between(-1, 4)));
  for (std::size_t axis = 0; axis < fetch.shape.axes(); ++axis)
    point.push_back(writer.source(Type::b32, fetch.coordinate(axis)));
  const bool at_integers = fetch.points == Points::integers;
  std::string body = fmt::format("{}{}.{}.v4.{}.{} {}, [%d0, {}]", load_handle, fetch.instruction, fetch.shape.geometry,
                                 fetch.format.gives_integers() ? "u32" : "f32", at_integers ? "s32" : "f32",
                                 results_of(writer, 4), vector_of(point));
  if (fetch.instruction == "tex.level") {
    body += ", " + writer.source(Type::b32, at_integers ? integers_between(-1, 5) : floats_between(-0.5F, 4.5F));
  }
  if (fetch.with_offset) body += ", " + sources_of(writer, fetch.shape.axes(), integers_between(-8, 7));
  return writer.finish(fetch.name(), body + ";", threads, {fetch.texture()});
}

CUsurfObject surface_of(const Format& format, const Shape& shape) {
  const CUDA_RESOURCE_DESC resource = resource_of(format, shape, CUDA_ARRAY3D_SURFACE_LDST);
  CUsurfObject object = 0;
  require(cuSurfObjectCreate(&object, &resource));
  return object;
}

// Each thread writes its own texel, and reads back the bits.
Probe formatted_store_probe(const Format& format, std::size_t channels) {
  ProbeWriter writer;
  const Draw value = [&](std::uint32_t thread, Random& random) {
    if (format.gives_integers()) return edges_then_random(Type::s32, 2)(thread, random);
    return thread % 2 == 0 ? edges_then_random(Type::f32, 2)(thread, random) : floats_between(-1, 1)(thread, random);
  };
  const std::string stored = sources_of(writer, channels, value);
  const std::string body = fmt::format(
      "{}and.b32 %r1, %t, 31; shr.u32 %r2, %t, 5; sust.p.2d{}.b32.trap [%d0, {{%r1, %r2}}], {}; membar.gl;\n"
      "mul.lo.u32 %r1, %r1, {}; suld.b.2d.cg.b{}.trap {}, [%d0, {{%r1, %r2}}];",
      load_handle, channels == 1 ? "" : ".v4", stored, format.size(), 8 * format.size(),
      results_of(writer, 1, *isa::type_named(fmt::format("b{}", 8 * format.size()))));
  return writer.finish(fmt::format("sust.p {} from {}", format.name, channels), body, threads,
                       {surface_of(format, plane)});
}

Probe surface_load_probe(const Shape& shape, std::string_view out_of_range, int bytes) {
  ProbeWriter writer;
  std::vector<std::string> point;
  if (shape.is_layered()) point.push_back(writer.source(Type::b32, integers_between(-1, 4)));
  for (std::size_t axis = 0; axis < shape.axes(); ++axis) {
    const int unit = axis == 0 ? bytes : 1;
    const Draw index =
        integers_between(-2, static_cast<int>(shape.extent[axis] * (axis == 0 ? floats.size() : 1)) / unit + 2);
    point.push_back(
        writer.source(Type::b32, [=](std::uint32_t thread, Random& random) { return unit * index(thread, random); }));
  }
  const std::string mnemonic = fmt::format("suld.b.{}{}.b32.{}", shape.geometry, bytes == 4 ? "" : ".v4", out_of_range);
  const std::string body =
      fmt::format("{}{} {}, [%d0, {}];", load_handle, mnemonic, results_of(writer, bytes / 4), vector_of(point));
  return writer.finish(mnemonic, body, threads, {surface_of(floats, shape)});
}

constexpr auto linear = CU_TR_FILTER_MODE_LINEAR;
constexpr unsigned normalized = CU_TRSF_NORMALIZED_COORDINATES;
constexpr auto border = CU_TR_ADDRESS_MODE_BORDER;
constexpr Format unorm16 = formats[4];

std::vector<Fetch> fetches() {
  std::vector<Fetch> all;
  for (const Format& format : formats) {
    all.push_back({.format = format, .addressing = border});
    all.push_back({.format = format, .addressing = border, .points = Points::integers});
    all.push_back({.format = format, .instruction = "tld4.a"});
    if (format.stored == CU_AD_FORMAT_SIGNED_INT8) continue;
    all.push_back({.format = format, .addressing = border, .instruction = "tld4.r"});
    if (format.gives_integers()) continue;
    all.push_back({.format = format, .filter = linear});
    if (format.element != Type::f16) all.push_back({.format = format, .filter = linear, .addressing = border});
  }
  for (const CUfilter_mode filter : {CU_TR_FILTER_MODE_POINT, linear}) {
    const Format& format = filter == linear ? unorm16 : floats;
    for (const CUaddress_mode mode :
         {CU_TR_ADDRESS_MODE_WRAP, CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_MIRROR, border}) {
      for (const unsigned flags : {0U, normalized}) {
        for (const Points points : {Points::anywhere, Points::quarters, Points::unusual, Points::integers}) {
          all.push_back({format, odd_plane, filter, mode, flags, points});
        }
      }
      all.push_back({format, plane, filter, mode, normalized, Points::anywhere, "tex", {}, 0, true});
    }
    for (const Shape& shape : {line, volume, layers}) all.push_back({format, shape, filter});
    for (const Shape& shape : {line, volume, layers}) all.push_back({floats, shape, filter, border});
    for (const Points points : {Points::anywhere, Points::quarters}) {
      all.push_back({format, cube, filter, CU_TR_ADDRESS_MODE_CLAMP, normalized, points});
    }
    all.push_back({format, cube, filter, CU_TR_ADDRESS_MODE_WRAP, normalized});
    for (const std::string_view instruction : {"tex", "tex.level"}) {
      const Fetch fetch{format, mipmap, filter, CU_TR_ADDRESS_MODE_WRAP, normalized, Points::anywhere, instruction};
      all.insert(all.end(), 4, fetch);
      all.end()[-3].level_bias = 1.25;
      all.end()[-2].level_filter = all.back().level_filter = linear;
      all.back().flags |= CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
    }
  }
  all.push_back({.shape = cube, .flags = normalized | CU_TRSF_SEAMLESS_CUBEMAP});
  all.push_back({.shape = layers, .points = Points::integers});
  all.push_back({.shape = mipmap, .flags = normalized, .points = Points::integers, .instruction = "tex.level"});
  return all;
}

}  // namespace

void image_probes(const ProbeVisitor& visit) {
  for (const Fetch& fetch : fetches()) visit(probe_of(fetch));
  for (const Shape& shape : {line, odd_plane, volume, layers}) {
    for (const std::string_view mode : {"clamp", "zero"}) {
      for (const int bytes : {4, 16}) visit(surface_load_probe(shape, mode, bytes));
    }
  }
  for (const Format& format : formats) {
    for (const std::size_t channels : {1, 4}) visit(formatted_store_probe(format, channels));
  }
}

}  // namespace ptxemu::test
