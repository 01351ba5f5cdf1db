// tex and tld4.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "emulator/decode/lowering.h"
#include "emulator/instructions/decoders.h"
#include "emulator/instructions/images/objects.h"
#include "emulator/machine/block_state.h"
#include "emulator/machine/fault.h"
#include "emulator/semantics/float/floating.h"
#include "emulator/semantics/images/sampling.h"

namespace ptxemu::emulator {
namespace images {
namespace {

using isa::Type;

enum class Method : std::uint8_t { base, level, gradients, gather };

struct Fetch {
  Geometry geometry;
  Method method = Method::base;
  Type result = Type::f32;
  bool integer_coordinates = false;
  std::uint8_t gathered_channel = 0;

  bool gives_halves() const { return result == Type::f16 || result == Type::f16x2; }
};

constexpr std::size_t offset_sources = further_sources;
// The level, or the two gradients.
constexpr std::size_t level_sources = offset_sources + 3;
constexpr std::size_t most_sources = level_sources + 6;

// Runs one op's fetches. Threads mostly share a texture, so it caches the last texture and the window of its texels.
class Fetcher {
 public:
  Fetcher(const Op& op, BlockState& block) : op_(op), block_(block), fetch_(op.settings.as<Fetch>()) {}

  void run(std::uint32_t warp, LaneMask mask) {
    RegisterFile& registers = block_.registers;
    for (std::size_t i = 0; i < op_.sources.size(); ++i) sources_[i] = &registers.row(warp, op_.sources[i]);
    for (const std::uint32_t lane : SetBits(mask)) {
      thread_ = {warp, lane};
      open(registers.read(thread_, op_.sources[handle_source]));
      const Texel texel = fetch_.gives_halves() ? as_halves(fetch()) : fetch();
      for (std::size_t i = 0; i < op_.results.size(); ++i) registers.row(warp, op_.results[i])[lane] = texel[i];
    }
  }

 private:
  std::uint32_t word(std::size_t source) const { return (*sources_[source])[thread_.lane]; }
  std::int32_t integer(std::size_t source) const { return static_cast<std::int32_t>(word(source)); }
  double real(std::size_t source) const { return floating::flush(std::bit_cast<float>(word(source))); }
  Vector vector(std::size_t first) const { return {real(first), real(first + 1), real(first + 2)}; }

  [[noreturn]] void refuse(std::string message, std::string hint) const {
    throw Fault(support::ErrorKind::trap, thread_, std::move(message), std::move(hint));
  }

  void open(std::uint64_t handle) {
    if (handle == handle_) return;
    handle_ = handle;
    texture_ = object_at(block_, thread_, handle, ObjectKind::texture);
    const Image& image = texture_.image;
    if (!fetch_.geometry.suits(image)) refuse_geometry(thread_, fetch_.geometry, texture_);
    if (fetch_.gives_halves() && !image.format.gives_floats()) {
      refuse("a fetch of halves from a texture of integers",
             "fetch integers, or read the texture as normalized floats");
    }
    if (fetch_.integer_coordinates) return;
    if (image.shape == Shape::buffer) {
      refuse("a fetch at float coordinates from a texture over linear memory", "use tex1Dfetch, or an array");
    }
    const bool filters = std::max(texture_.sampler.filter, texture_.sampler.level_filter) == Filter::linear;
    if (filters && fetch_.method != Method::gather && !image.format.gives_floats()) {
      refuse("linear filtering of a texture of integers", "filter by point, or read the texture as normalized floats");
    }
  }

  Lookup lookup() const {
    Lookup wanted{.axes = fetch_.geometry.axes(), .layer = word(layer_source)};
    for (std::uint32_t axis = 0; axis < wanted.axes; ++axis) {
      const std::size_t source = position_sources + axis;
      wanted.position[axis] = fetch_.integer_coordinates ? integer(source) : real(source);
      const std::int32_t offset = integer(offset_sources + axis);
      if (offset < -8 || offset > 7) refuse(fmt::format("a texel offset of {}", offset), "it must be from -8 to 7");
      wanted.offset[axis] = offset;
    }
    return wanted;
  }

  double level(const Lookup& wanted) const {
    if (fetch_.method == Method::base) return 0;
    if (fetch_.method == Method::level) return clamp_level(texture_, real(level_sources));
    const double across = length_of(texture_, wanted, vector(level_sources));
    const double down = length_of(texture_, wanted, vector(level_sources + 3));
    if (texture_.sampler.anisotropic != 0 && across != down) {
      throw Fault(support::ErrorKind::unsupported, thread_, "anisotropic filtering is not emulated",
                  "set the texture's maxAnisotropy to 1");
    }
    return clamp_level(texture_, std::log2(std::max(across, down)));
  }

  Texel fetch() {
    const Lookup wanted = lookup();
    if (fetch_.method == Method::gather) return gather(wanted);
    if (fetch_.integer_coordinates) {
      const TexelAddress source = texel_at(
          texture_.image, wanted, fetch_.method == Method::level ? std::optional(word(level_sources)) : std::nullopt);
      return source ? read(source) : Texel{};
    }
    const Footprint taps = footprint_of(texture_, wanted, level(wanted));
    if (taps.size() == 1) {
      const Texel texel = read(taps.front().source);
      return texture_.sampler.filter == Filter::linear ? as_filtered(texture_.image.format, texel) : texel;
    }
    Blend blend(texture_.image.format);
    for (const Tap& tap : taps) blend.add(read(tap.source), tap.weight);
    return blend.result();
  }

  Texel gather(const Lookup& wanted) {
    Texel channels;
    std::ranges::transform(corners_of(texture_, wanted), channels.begin(), [&](const TexelAddress& source) {
      return as_filtered(texture_.image.format, read(source))[fetch_.gathered_channel];
    });
    return channels;
  }

  Texel read(const TexelAddress& source) {
    const TexelFormat format = texture_.image.format;
    if (!source) return as_border(format, texture_.sampler.border);
    TexelBits bits{};
    const std::uint32_t size = format.size();
    const std::uint64_t offset = *source - window_.start;
    if (offset < window_.size && size <= window_.size - offset) {
      std::memcpy(bits.data(), window_.host + offset, size);
    } else {
      block_.load(thread_, isa::Space::global, *source, std::as_writable_bytes(std::span(bits)).first(size));
      if (!block_.observation) window_ = block_.window_of({thread_, isa::Space::global, *source, size});
    }
    return unpack(format, bits);
  }

  Texel as_halves(Texel texel) const {
    for (std::uint32_t& value : texel) value = static_cast<std::uint32_t>(narrow<Half>(std::bit_cast<float>(value)));
    return fetch_.result == Type::f16 ? texel : Texel{texel[0] | texel[1] << 16, texel[2] | texel[3] << 16};
  }

  const Op& op_;
  BlockState& block_;
  Fetch fetch_;
  std::array<const Row*, most_sources> sources_{};
  ThreadId thread_;
  std::optional<std::uint64_t> handle_;
  Object texture_;
  Window window_;
};

void run_fetch(const Op& op, BlockState& block, const LaneSet& lanes) {
  Fetcher fetcher(op, block);
  for (const std::uint32_t warp : lanes.warps()) fetcher.run(warp, lanes[warp]);
}

// Appends three slots: the operand's elements for the geometry's axes, if the operand exists, padded with zeros.
void append_vector(Lowering& lowering, Slots& slots, std::size_t operand, Geometry geometry) {
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    const bool given = operand < lowering.operand_count() && axis < geometry.axes();
    slots.push_back(given ? lowering.source(operand, axis) : lowering.constant(0));
  }
}

void emit_fetch(Lowering& lowering, Fetch fetch) {
  fetch.geometry = take_geometry(lowering);
  lowering.take_vector_size();
  fetch.result = lowering.take_type();
  const Type coordinate = lowering.take_type();
  fetch.integer_coordinates = coordinate == Type::s32;
  if (fetch.integer_coordinates && fetch.method == Method::gradients) {
    lowering.unsupported("the manual gives gradients no meaning at integer coordinates");
  }

  const std::size_t offset = fetch.method == Method::gradients ? 4 : fetch.method == Method::level ? 3 : 2;
  if (offset < lowering.operand_count() && lowering.instruction().operands.back().type == Type::f32) {
    lowering.unsupported("depth textures are not emulated");
  }
  Slots sources = point_in(lowering, 1, fetch.geometry, coordinate);
  append_vector(lowering, sources, offset, fetch.geometry);
  if (fetch.method == Method::level) sources.push_back(lowering.source(2));
  if (fetch.method == Method::gradients) {
    for (const std::size_t gradient : {2, 3}) append_vector(lowering, sources, gradient, fetch.geometry);
  }
  lowering.emit({Primitive::texture_fetch, &run_fetch}, lowering.results(0), std::move(sources), Settings(fetch));
  // No array is sparse, so every texel is resident.
  if (lowering.instruction().predicate_result) {
    lowering.emit_copy(lowering.predicate_result(), lowering.constant_predicate(true));
  }
}

void decode_tex(Lowering& lowering) {
  using enum Method;
  const auto method = lowering.take_choice<Method>({{"base", base}, {"level", level}, {"grad", gradients}});
  emit_fetch(lowering, {.method = method.value_or(base)});
}

void decode_tld4(Lowering& lowering) {
  const auto channel = *lowering.take_choice<std::uint8_t>({{"r", 0}, {"g", 1}, {"b", 2}, {"a", 3}});
  emit_fetch(lowering, {.method = Method::gather, .gathered_channel = channel});
}

constexpr auto decoders = std::to_array<Decoder>({{Opcode::tex, decode_tex}, {Opcode::tld4, decode_tld4}});

}  // namespace
}  // namespace images

Decoders texture_decoders() { return images::decoders; }

}  // namespace ptxemu::emulator
