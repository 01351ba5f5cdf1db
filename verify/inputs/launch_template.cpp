#include "verify/inputs/launch_template.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

namespace ptxemu::verify {
namespace {

using isa::Type;

// For a pointer that the trial did not use, and for what loaded pointers point to.
constexpr std::uint64_t default_size = 4096;
constexpr std::uint64_t pointee_size = 1 << 16;
constexpr std::uint64_t longest_hex = 256;

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string hex_of(std::span<const std::byte> bytes) {
  return fmt::format(R"({{"hex": "{:02x}"}})",
                     fmt::join(std::span(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()), ""));
}

std::string list_of(isa::Dim3 extent) {
  if (extent.z > 1) return fmt::format("[{}, {}, {}]", extent.x, extent.y, extent.z);
  return extent.y > 1 ? fmt::format("[{}, {}]", extent.x, extent.y) : fmt::format("[{}]", extent.x);
}

// A launch file has no bit types.
Type array_type(Type type) {
  return isa::kind_of(type) == isa::TypeKind::bits ? *isa::type_named(fmt::format("u{}", isa::bits_of(type))) : type;
}

class TemplateBuilder {
 public:
  TemplateBuilder(const TrialMaker& maker, const FirstContents& touched, const TemplateNames& place,
                  std::uint32_t variant)
      : maker_(maker), touched_(touched), place_(place), variant_(variant), names_(maker.pointer_names()) {}

  LaunchTemplate launch_template(const workload::Workload& workload) && {
    const KernelUses& uses = maker_.uses();
    const workload::KernelCall& call = workload.launches.front();
    std::vector<std::string> arguments;
    for (const Input& input : uses.parameters) {
      arguments.push_back(argument_of(input, std::get<memory::Bytes>(call.arguments[arguments.size()])));
    }
    for (const workload::SymbolData& symbol : workload.symbols) {
      const Input& input =
          *std::ranges::find(uses.variables, symbol.name, [](const Input& each) { return each.variable->name; });
      const std::uint64_t size = symbol.data.size();
      template_.symbols.push_back(
          {json_string(symbol.name), size <= longest_hex ? hex_of(with_fixed_pointers(input, symbol.data.bytes()))
                                                         : "{" + data_of(&input.rest, input.rest.type, size) + "}"});
    }
    std::string shape = fmt::format(R"("grid": {}, "block": {})", list_of(call.grid), list_of(call.block));
    if (call.cluster) shape += fmt::format(R"(, "cluster": {})", list_of(*call.cluster));
    if (uses.dynamic_shared) shape += fmt::format(R"(, "shared": {})", call.dynamic_shared);
    template_.launch = fmt::format(R"({{"kernel": {}, {}, "args": [{}]}})", json_string(call.kernel), shape,
                                   fmt::join(arguments, ", "));
    return std::move(template_);
  }

 private:
  struct Target {
    std::string name;
    std::uint64_t offset = 0;
    std::uint64_t address = 0;  // if it is fixed
  };

  static std::uint64_t bits_in(const memory::Bytes& bytes, const Field& field) {
    return memory::ArrayView{field.use.type, std::span(bytes).subspan(field.offset, field.use.size())}[0];
  }

  std::string argument_of(const Input& input, const memory::Bytes& bytes) {
    if (!input.variable->dimensions.empty() || input.fields.size() != 1 || input.fields[0].use.size() != bytes.size()) {
      return hex_of(with_fixed_pointers(input, bytes));
    }
    const Use& use = input.fields.front().use;
    const std::uint64_t bits = bits_in(bytes, input.fields.front());
    if (names_.contains(bits)) {
      const Target target = add_buffer(bits, false);
      return target.offset == 0 ? target.name
                                : fmt::format(R"({{"buffer": {}, "offset": {}}})", target.name, target.offset);
    }
    if (use.kind != Use::Kind::real) {
      return isa::kind_of(input.variable->type) == isa::TypeKind::floating
                 ? hex_of(bytes)
                 : fmt::format("{:.0f}", memory::decode(input.variable->type, bits));
    }
    const auto number = static_cast<double>(memory::decode(use.type, bits));
    const std::string text = fmt::format("{:.2g}", std::isfinite(number) ? number : 1.0);
    return input.variable->type == use.type ? text : fmt::format(R"({{"{}": {}}})", isa::name_of(use.type), text);
  }

  memory::Bytes with_fixed_pointers(const Input& input, memory::Bytes bytes) {
    for (const Field& field : input.fields) {
      if (!names_.contains(bits_in(bytes, field))) continue;
      const Target target = add_buffer(bits_in(bytes, field), true);
      const std::uint64_t pointer = target.address + target.offset;
      std::memcpy(&bytes[field.offset], &pointer, field.use.size());
    }
    return bytes;
  }

  // It holds all that the trial touched around the pointer.
  Target add_buffer(std::uint64_t pointer, bool fixed) {
    std::uint64_t start = pointer;
    std::uint64_t end = pointer;
    for (const auto& [address, page] : touched_.pages()) {
      if (maker_.addresses().region_of(address) != pointer) continue;
      start = std::min(start, address);
      end = std::max(end, address + Page::size);
    }
    const auto found = touched_.regions().find(pointer);
    const FirstContents::Region region = found != touched_.regions().end() ? found->second : FirstContents::Region{};
    const Type type = region.first_read != nullptr ? region.first_read->type : region.written_as.value_or(Type::b32);
    const std::string data = data_of(region.first_read, type, end > start ? end - start : default_size);
    return add_member(names_.at(pointer), data, pointer - start, fixed);
  }

  Target add_member(const std::string& name, std::string data, std::uint64_t offset, bool fixed) {
    Target target{json_string(place_.prefix + name), offset};
    if (fixed) {
      constexpr std::uint64_t fixed_for_each_launch = 16;
      target.address = maker_.addresses().passed(place_.number * fixed_for_each_launch + fixed_++);
      data += fmt::format(R"(, "address": "{:#x}")", target.address);
    }
    template_.buffers.push_back({target.name, "{" + data + "}"});
    return target;
  }

  // Without braces. The use is null for an array that is not read.
  std::string data_of(const Use* use, Type type, std::uint64_t size) {
    template_.buffer_bytes += size;
    std::string data =
        fmt::format(R"("type": "{}", "count": {})", isa::name_of(array_type(type)), size / isa::bytes_of(type));
    if (use == nullptr || use->signal) return data;
    if (use->kind == Use::Kind::pointer) return data + fmt::format(R"(, "fill": "{:#x}")", pointee());
    // Random integers would be wild as indices, and perhaps as counts.
    if (use->kind == Use::Kind::index || (use->kind != Use::Kind::real && variant_ % 2 == 1)) {
      return data + fmt::format(R"(, "fill": {})", std::array{R"("iota")", "1", R"("zero")"}[variant_ % 3]);
    }
    return data + fmt::format(R"(, "fill": "random", "seed": {})", ++seeds_);
  }

  // Where every pointer in memory points.
  std::uint64_t pointee() {
    if (!pointee_) pointee_ = add_member("pointee", data_of(nullptr, Type::b32, pointee_size), 0, true).address;
    return *pointee_;
  }

  const TrialMaker& maker_;
  const FirstContents& touched_;
  const TemplateNames& place_;
  std::uint32_t variant_;
  std::map<std::uint64_t, std::string> names_;
  LaunchTemplate template_;
  std::uint64_t fixed_ = 0;
  std::uint64_t seeds_ = 0;
  std::optional<std::uint64_t> pointee_;
};

// Of two members with one name, the first stays.
std::string section_of(std::string_view key, const std::vector<LaunchTemplate>& templates,
                       std::vector<LaunchTemplate::Member> LaunchTemplate::* members) {
  std::set<std::string> names;
  std::vector<std::string> lines;
  for (const LaunchTemplate& launch_template : templates) {
    for (const auto& [name, data] : launch_template.*members) {
      if (names.insert(name).second) lines.push_back(fmt::format("    {}: {}", name, data));
    }
  }
  return lines.empty() ? "" : fmt::format("  \"{}\": {{\n{}\n  }},\n", key, fmt::join(lines, ",\n"));
}

}  // namespace

LaunchTemplate template_of(const TrialMaker& maker, const Trial& trial, const FirstContents& touched,
                           const TemplateNames& place, std::uint32_t variant) {
  return TemplateBuilder(maker, touched, place, variant).launch_template(maker.workload_of(trial));
}

std::string launch_file_text(const support::Path& module, const std::vector<LaunchTemplate>& templates) {
  std::vector<std::string> launches(templates.size());
  std::ranges::transform(templates, launches.begin(), &LaunchTemplate::launch);
  return fmt::format("{{\n  \"version\": 1,\n  \"module\": {},\n{}{}  \"launches\": [\n    {}\n  ]\n}}\n",
                     json_string(module.string()), section_of("buffers", templates, &LaunchTemplate::buffers),
                     section_of("symbols", templates, &LaunchTemplate::symbols), fmt::join(launches, ",\n    "));
}

}  // namespace ptxemu::verify
