// Textures and surfaces. A handle is the low word of the object's.
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {
namespace {

using Kind = ListedOperand::Kind;

struct Geometry {
  std::string_view name;  // PTX's
  std::uint32_t axes = 0;

  bool is_layered() const { return name.starts_with('a'); }
  std::uint32_t words() const { return axes + (is_layered() ? 1 : 0); }
};

constexpr auto geometries = std::to_array<std::pair<std::string_view, Geometry>>({
    {"1D", {"1d", 1}},
    {"2D", {"2d", 2}},
    {"3D", {"3d", 3}},
    {"CUBE", {"cube", 3}},
    {"ARRAY_1D", {"a1d", 1}},
    {"ARRAY_2D", {"a2d", 2}},
    {"ARRAY_CUBE", {"acube", 3}},
    {"1D_ARRAY", {"a1d", 1}},
    {"2D_ARRAY", {"a2d", 2}},
});

template <class Take>
Geometry take_geometry(Take takes) {
  for (const auto& [name, geometry] : geometries) {
    if (takes(name)) return geometry;
  }
  Translation::unsupported("its geometry is not emulated");
}

// It is in a uniform register, or else two integers give its bank and its word there.
Value take_handle(Translation& t) {
  if (t.next_is(Kind::integer)) {
    const auto bank = static_cast<std::uint32_t>(t.integer());
    return t.bank_word({.integer = static_cast<std::int64_t>(4 * t.integer()), .bank = bank});
  }
  const bool has_offset = t.peek().registers.front().place.is_uniform();
  const Value handle = t.source();
  if (has_offset && t.next_is(Kind::integer) && (t.sm() < 120 || t.operands_left() > 1) && t.integer() != 0)
    Translation::unsupported("an offset from its handle is not emulated");
  return handle;
}

// PTX's "[handle, {layer, x, y, z}]", whose list has 1, 2 or 4 places.
Value point_at(Translation& t, const Value& handle, std::vector<Value> coordinates) {
  coordinates.resize(std::bit_ceil(coordinates.size()));
  return Value::address(t.compute("cvt.u64.u32", {handle}), 2, 0, std::move(coordinates));
}

// The channels that an instruction fetches are packed into two pairs of registers.
class Results {
 public:
  explicit Results(Translation& t) : high_(t.result()), low_(t.result()) {}

  // Takes the mask of channels, which is the last operand.
  std::vector<Value> take_channels(Translation& t, std::uint32_t words = 4) const {
    const std::uint64_t mask = t.operands_left() != 0 ? t.integer() : 0xf;
    if (words != 4 && mask != 0xf) Translation::unsupported("some of a texel's halves are not emulated");
    std::vector<Value> channels(words, Value::sink());
    for (std::uint32_t channel = 0, next = 0; channel < words; ++channel) {
      if ((mask >> channel & 1) == 0) continue;
      channels[channel] = (next < words / 2 ? low_ : high_).word(next % (words / 2));
      ++next;
    }
    return channels;
  }

 private:
  Value high_;
  Value low_;
};

// What follows the results: two groups of registers, which hold the arguments in turn.
class Arguments {
 public:
  explicit Arguments(Translation& t) : is_bindless_(t.take("B")), first_(t.source()) {
    if (t.next_is(Kind::reg) && !t.peek().registers.front().place.is_uniform()) second_ = t.source();
  }

  bool is_bindless() const { return is_bindless_; }
  // With .SCR the arguments are shared out evenly, and otherwise the first group has just so many.
  void split(Translation& t, std::uint32_t in_first, std::uint32_t in_second) {
    in_first_ = !t.take("SCR") ? in_first : in_first + in_second > 2 ? 2 : 1;
  }
  Value next() {
    const std::uint32_t index = taken_++;
    return index < in_first_ ? first_.word(index) : second_.word(index - in_first_);
  }
  std::vector<Value> next(std::uint32_t count) {
    std::vector<Value> values(count);
    for (Value& value : values) value = next();
    return values;
  }

 private:
  bool is_bindless_;
  Value first_;
  Value second_;
  std::uint32_t in_first_ = 0;
  std::uint32_t taken_ = 0;
};

Value offsets_in(Translation& t, const Value& packed, Geometry geometry, std::uint32_t first_bit, bool gathers) {
  std::vector<Value> offsets;
  for (std::uint32_t axis = 0; axis < geometry.axes; ++axis)
    offsets.push_back(t.compute("bfe.s32", {packed, first_bit + axis * (gathers ? 8 : 4), gathers ? 6 : 4}));
  offsets.resize(std::bit_ceil(offsets.size()));
  return Value::list(std::move(offsets));
}

// The parts that all fetches have, in the order of their operands.
struct Fetch {
  explicit Fetch(Translation& t)
      : is_absent(t.optional_predicate_result()),
        results(t),
        arguments(t),
        handle(arguments.is_bindless() ? 0 : take_handle(t)),
        geometry(take_geometry([&](std::string_view name) { return t.take_name(name); })),
        has_offsets(t.take("AOFFI")) {
    // These choose how lanes work together, which does not change what they fetch at a given level.
    t.take_any({"NODEP", "NDV", "T", "P"});
  }

  void emit(Translation& t, std::string_view name, std::string_view coordinate, std::vector<Value> operands) const {
    const bool gives_halves = t.take("F16") && t.take("RN");
    std::vector<Value> channels = results.take_channels(t, gives_halves ? 2 : 4);
    for (Value& channel : channels) channel = t.readable(channel);
    operands.insert(operands.begin(), Value::list(std::move(channels)));
    t.emit(fmt::format("{}.{}.{}.{}", name, geometry.name, gives_halves ? "v2.f16x2" : "v4.u32", coordinate),
           std::move(operands));
    set_predicate(t, is_absent, false);
  }

  Value is_absent;  // from a sparse texture
  Results results;
  Arguments arguments;
  Value handle;
  Geometry geometry;
  bool has_offsets;
};

// The arguments are the layer and the coordinates, and then the handle, the level and the offsets.
void fetch_at_point(Translation& t, std::string_view name, std::string_view coordinate, bool has_level) {
  Fetch fetch(t);
  Arguments& arguments = fetch.arguments;
  arguments.split(t, fetch.geometry.words(),
                  std::ranges::count(std::array{arguments.is_bindless(), has_level, fetch.has_offsets}, true));
  std::vector<Value> coordinates = arguments.next(fetch.geometry.words());
  std::vector<Value> operands{
      point_at(t, arguments.is_bindless() ? arguments.next() : fetch.handle, std::move(coordinates))};
  if (name == "tex.level") operands.push_back(has_level ? arguments.next() : 0);
  if (fetch.has_offsets)
    operands.push_back(offsets_in(t, arguments.next(), fetch.geometry, 0, name.starts_with("tld4")));
  fetch.emit(t, name, coordinate, std::move(operands));
}

// Blackwell's plain TEX fetches from the base level. Before it, the level would come from neighbouring lanes.
void tex(Translation& t) {
  const bool has_level = t.take("LL");
  const bool is_at_base = !has_level && !t.take("LZ");
  if (is_at_base && t.sm() < 100) t.require("LL");
  fetch_at_point(t, is_at_base ? "tex" : "tex.level", "f32", has_level);
}

void tld(Translation& t) {
  const bool has_level = t.take("LL");
  if (has_level) t.take("CL");
  if (!has_level) t.require("LZ");
  fetch_at_point(t, has_level ? "tex.level" : "tex", "s32", has_level);
}

void tld4(Translation& t) { fetch_at_point(t, "tld4." + t.take_one({"R", "G", "B", "A"}), "f32", false); }

// The first group has the handle, the coordinates, and a word with the layer below the offsets. The second has both
// gradients of each axis.
void txd(Translation& t) {
  Fetch fetch(t);
  Arguments& arguments = fetch.arguments;
  const Geometry geometry = fetch.geometry;
  const bool has_word = geometry.is_layered() || fetch.has_offsets;
  if (geometry.axes > 2) Translation::unsupported("its geometry is not emulated");
  arguments.split(t, geometry.axes + (arguments.is_bindless() ? 1 : 0) + (has_word ? 1 : 0), 2 * geometry.axes);
  const Value handle = arguments.is_bindless() ? arguments.next() : fetch.handle;
  std::vector<Value> coordinates = arguments.next(geometry.axes);
  const Value word = has_word ? arguments.next() : 0;
  if (geometry.is_layered()) coordinates.insert(coordinates.begin(), t.compute("and.b32", {word, 0xffff}));

  std::vector<Value> operands{point_at(t, handle, std::move(coordinates)), Value::list({}), Value::list({})};
  for (std::uint32_t i = 0; i < 2 * geometry.axes; ++i) operands[1 + i % 2].elements.push_back(arguments.next());
  if (fetch.has_offsets) operands.push_back(offsets_in(t, word, geometry, 16, false));
  fetch.emit(t, "tex.grad", "f32", std::move(operands));
}

void txq(Translation& t) {
  const Results results(t);
  const bool is_bindless = t.take("B");
  const Value arguments = t.source();
  if (!t.take_name("TEX_HEADER_DIMENSION")) Translation::unsupported("its query is not emulated");
  const Value object = point_at(t, is_bindless ? arguments : take_handle(t), {});
  const std::vector<Value> channels = results.take_channels(t);
  constexpr std::array extents{"width", "height", "depth"};
  if (!channels.back().is_sink()) Translation::unsupported("the number of levels is not emulated");
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (channels[axis].is_sink()) continue;
    t.emit(fmt::format("txq.level.{}.b32", extents[axis]),
           {channels[axis], Value::address(object.elements.front(), 2), arguments.word(is_bindless ? 1 : 0)});
  }
}

// A surface's coordinates are in consecutive registers, with the layer last.
class SurfaceAccess {
 public:
  explicit SurfaceAccess(Translation& t)
      : geometry_(take_geometry([&](std::string_view name) { return t.take(name); })),
        out_of_range_(t.take_choice<std::string_view>({{"TRAP", "trap"}, {"IGN", "zero"}}, "clamp")),
        first_(register_group(t)) {
    t.take_any({"STRONG", "CTA", "SM", "GPU", "SYS", "EF", "EL", "LU", "CONSTANT"});
  }

  Value take_point(Translation& t) const {
    std::vector<Value> coordinates;
    if (geometry_.is_layered()) coordinates.push_back(first_.word(geometry_.axes));
    for (std::uint32_t axis = 0; axis < geometry_.axes; ++axis) coordinates.push_back(first_.word(axis));
    return point_at(t, take_handle(t), std::move(coordinates));
  }

  std::string mnemonic(std::string_view name, std::string_view data) const {
    return fmt::format("{}.{}.{}.{}", name, geometry_.name, data, out_of_range_);
  }

 private:
  Geometry geometry_;
  std::string_view out_of_range_;
  Value first_;
};

std::string_view take_raw_data(Translation& t) {
  t.require("D");
  t.require("BA");
  return t.take_choice<std::string_view>({{"U8", "b8"}, {"U16", "b16"}, {"64", "v2.b32"}, {"128", "v4.b32"}}, "b32");
}

void suld(Translation& t) {
  const Value result = t.result();
  const SurfaceAccess access(t);
  t.emit(access.mnemonic("suld.b", take_raw_data(t)), {result, access.take_point(t)});
}

void sust(Translation& t) {
  const SurfaceAccess access(t);
  const Value data = t.source();
  const std::string mnemonic =
      t.take("P")
          ? access.mnemonic("sust.p", t.take_choice<std::string_view>({{"R", "b32"}, {"RG", "v2.b32"}}, "v4.b32"))
          : access.mnemonic("sust.b", take_raw_data(t));
  t.emit(mnemonic, {access.take_point(t), data});
}

// Without .BA, x counts texels and not bytes.
void sured(Translation& t) {
  t.require("D");
  const SurfaceAccess access(t);
  const Value data = t.source();
  const bool counts_bytes = t.take("BA");
  const std::string operation = t.take_one({"ADD", "MIN", "MAX", "AND", "OR"});
  std::string type = t.take_one({"U32", "S32", "U64", "S64", "64", "SD32", "SD64"}, "u32");
  // The surface's format then says whether there is a sign.
  if (type.starts_with("sd") && !counts_bytes) {
    t.emit(access.mnemonic("sured.p." + operation, "b" + type.substr(2)), {access.take_point(t), data});
    return;
  }
  if (type == "64") type = "u64";
  if (operation == "and" || operation == "or") type.front() = 'b';
  Value point = access.take_point(t);
  if (!counts_bytes) point.elements[1] = t.compute("shl.b32", {point.elements[1], type.ends_with("64") ? 3 : 2});
  t.emit(access.mnemonic("sured.b." + operation, type), {std::move(point), data});
}

constexpr auto meanings = std::to_array<Meaning>({
    {"TEX", tex},
    {"TLD", tld},
    {"TLD4", tld4},
    {"TXD", txd},
    {"TXQ", txq},
    {"SULD", suld},
    {"SUST", sust},
    {"SURED", sured},
});

}  // namespace

Meanings image_meanings() { return meanings; }

}  // namespace ptxemu::isa::sass
