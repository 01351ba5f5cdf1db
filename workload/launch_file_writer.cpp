#include "workload/launch_file_writer.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <span>
#include <string_view>

#include "isa/types.h"
#include "memory/typed_array.h"

namespace ptxemu::workload {
namespace {

// Bytes that are not UTF-8 become U+FFFD.
std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string hex_member(const memory::Bytes& bytes) {
  const std::span numbers(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  return fmt::format(R"("hex": "{:02x}")", fmt::join(numbers, ""));
}

// The members of a data description, without its braces.
struct DataMembers {
  std::string operator()(ZeroFill /*fill*/) const { return R"("fill": "zero")"; }
  std::string operator()(IotaFill /*fill*/) const { return R"("fill": "iota")"; }
  std::string operator()(RandomFill fill) const {
    return fmt::format(R"("fill": "{}", "seed": {})", fill.both_signs ? "signed" : "random", fill.seed);
  }
  std::string operator()(IntegerFill fill) const { return fmt::format(R"("fill": {})", fill.value); }
  std::string operator()(BitsFill fill) const { return fmt::format(R"("fill": "{:#x}")", fill.bits); }

  std::string operator()(const GeneratedData& data) const {
    return fmt::format(R"("type": "{}", "count": {}{})", isa::name_of(data.type), data.count,
                       data.fill ? ", " + std::visit(*this, *data.fill) : "");
  }
  std::string operator()(const FileData& data) const {
    return fmt::format(R"("type": "{}", "file": {})", isa::name_of(data.type), json_string(data.file.string()));
  }
  std::string operator()(const memory::Bytes& bytes) const { return hex_member(bytes); }
};

struct ArgumentText {
  std::string operator()(const NumberArgument& number) const {
    return number.type ? fmt::format(R"({{"{}": {}}})", isa::name_of(*number.type), number.digits) : number.digits;
  }
  std::string operator()(const Pointer& pointer) const {
    if (pointer.offset == 0) return json_string(pointer.buffer);
    return fmt::format(R"({{"buffer": {}, "offset": {}}})", json_string(pointer.buffer), pointer.offset);
  }
  std::string operator()(const memory::Bytes& bytes) const { return "{" + hex_member(bytes) + "}"; }
};

std::string text_of(isa::Dim3 extent) {
  if (extent.z != 1) return fmt::format("[{}, {}, {}]", extent.x, extent.y, extent.z);
  return extent.y != 1 ? fmt::format("[{}, {}]", extent.x, extent.y) : fmt::format("[{}]", extent.x);
}

std::string text_of(const NamedData& named) {
  return fmt::format("{}: {{{}{}}}", json_string(named.name), std::visit(DataMembers{}, named.data),
                     named.address ? fmt::format(R"(, "address": "{:#x}")", *named.address) : "");
}

std::string text_of(const CallDescription& call) {
  std::string shape = fmt::format(R"("grid": {}, "block": {})", text_of(call.grid), text_of(call.block));
  if (call.cluster) shape += fmt::format(R"(, "cluster": {})", text_of(*call.cluster));
  if (call.dynamic_shared) shape += fmt::format(R"(, "shared": {})", *call.dynamic_shared);
  std::vector<std::string> arguments;
  arguments.reserve(call.arguments.size());
  for (const ArgumentDescription& argument : call.arguments) arguments.push_back(std::visit(ArgumentText{}, argument));
  return fmt::format(R"({{"kernel": {}, {}, "args": [{}]}})", json_string(call.kernel), shape,
                     fmt::join(arguments, ", "));
}

// A member of the file's object, with a line for each item. `brackets` is "{}" or "[]".
template <class Item>
std::string section_of(std::string_view key, std::string_view brackets, const std::vector<Item>& items) {
  std::vector<std::string> lines;
  lines.reserve(items.size());
  for (const Item& item : items) lines.push_back(text_of(item));
  return fmt::format("\"{}\": {}\n    {}\n  {}", key, brackets.front(), fmt::join(lines, ",\n    "), brackets.back());
}

}  // namespace

std::string launch_file_text(const LaunchDescription& description) {
  std::vector<std::string> members{R"("version": 1)"};
  if (!description.note.empty()) members.push_back(R"("note": )" + json_string(description.note));
  members.push_back(R"("module": )" + json_string(description.module.string()));
  if (!description.buffers.empty()) members.push_back(section_of("buffers", "{}", description.buffers));
  if (!description.symbols.empty()) members.push_back(section_of("symbols", "{}", description.symbols));
  members.push_back(section_of("launches", "[]", description.launches));
  if (!description.expectations.empty()) members.push_back(section_of("expect", "{}", description.expectations));
  return fmt::format("{{\n  {}\n}}\n", fmt::join(members, ",\n  "));
}

}  // namespace ptxemu::workload
