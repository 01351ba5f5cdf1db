#include "verify/inputs/launch_template.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "isa/types.h"
#include "memory/element.h"
#include "memory/typed_array.h"
#include "verify/inputs/uses.h"
#include "workload/workload.h"

namespace ptxemu::verify {
namespace {

using isa::Type;

// The buffer sizes for a pointer that the trial did not use, and for the target of loaded pointers.
constexpr std::uint64_t default_size = 4096;
constexpr std::uint64_t pointee_size = 1 << 16;
constexpr std::uint64_t longest_hex = 256;

// A launch file has no bit types.
Type array_type(Type type) {
  return isa::kind_of(type) == isa::TypeKind::bits ? *isa::type_named(fmt::format("u{}", isa::bits_of(type))) : type;
}

class TemplateBuilder {
 public:
  TemplateBuilder(const TrialMaker& maker, const FirstContents& touched, const TemplateNames& naming,
                  std::uint32_t variant)
      : maker_(maker), touched_(touched), naming_(naming), variant_(variant), names_(maker.pointer_names()) {}

  LaunchTemplate launch_template(const workload::Workload& workload) && {
    const KernelUses& uses = maker_.uses();
    const workload::KernelCall& call = workload.launches.front();
    template_.launch = {.kernel = call.kernel, .grid = call.grid, .block = call.block, .cluster = call.cluster};
    if (uses.dynamic_shared) template_.launch.dynamic_shared = call.dynamic_shared;
    std::vector<workload::ArgumentDescription>& arguments = template_.launch.arguments;
    for (const Input& input : uses.parameters) {
      arguments.push_back(argument_of(input, std::get<memory::Bytes>(call.arguments[arguments.size()])));
    }
    for (const workload::SymbolData& symbol : workload.symbols) {
      const Input& input =
          *std::ranges::find(uses.variables, symbol.name, [](const Input& each) { return each.variable->name; });
      const std::uint64_t size = symbol.data.size();
      if (size <= longest_hex) {
        template_.symbols.push_back({symbol.name, with_fixed_pointers(input, symbol.data.bytes())});
      } else {
        template_.symbols.push_back({symbol.name, data_of(&input.rest, input.rest.type, size)});
      }
    }
    return std::move(template_);
  }

 private:
  struct Target {
    std::string name;
    std::uint64_t offset = 0;
    std::uint64_t address = 0;  // if it is fixed
  };

  static std::uint64_t bits_in(const memory::Bytes& bytes, const InputField& field) {
    return memory::ArrayView{field.use.type, std::span(bytes).subspan(field.offset, field.use.size())}[0];
  }

  workload::ArgumentDescription argument_of(const Input& input, const memory::Bytes& bytes) {
    if (!input.variable->dimensions.empty() || input.fields.size() != 1 || input.fields[0].use.size() != bytes.size()) {
      return with_fixed_pointers(input, bytes);
    }
    const InferredUse& use = input.fields.front().use;
    const std::uint64_t bits = bits_in(bytes, input.fields.front());
    if (names_.contains(bits)) {
      const Target target = add_buffer(bits, false);
      return workload::Pointer{target.name, static_cast<std::int64_t>(target.offset)};
    }
    if (use.kind != InferredUse::Kind::real) {
      if (isa::kind_of(input.variable->type) == isa::TypeKind::floating) return bytes;
      return workload::NumberArgument{fmt::format("{:.0f}", memory::decode(input.variable->type, bits))};
    }
    const auto number = static_cast<double>(memory::decode(use.type, bits));
    return workload::NumberArgument{fmt::format("{:.2g}", std::isfinite(number) ? number : 1.0),
                                    input.variable->type == use.type ? std::nullopt : std::optional(use.type)};
  }

  memory::Bytes with_fixed_pointers(const Input& input, memory::Bytes bytes) {
    for (const InputField& field : input.fields) {
      if (!names_.contains(bits_in(bytes, field))) continue;
      const Target target = add_buffer(bits_in(bytes, field), true);
      const std::uint64_t pointer = target.address + target.offset;
      std::memcpy(&bytes[field.offset], &pointer, field.use.size());
    }
    return bytes;
  }

  // Adds a buffer that covers all that the trial touched around the pointer.
  Target add_buffer(std::uint64_t pointer, bool fixed) {
    std::uint64_t start = pointer;
    std::uint64_t end = pointer;
    for (const auto& [address, page] : touched_.pages()) {
      if (maker_.addresses().region_of(address) != pointer) continue;
      start = std::min(start, address);
      end = std::max(end, address + GeneratedPage::size);
    }
    const auto found = touched_.regions().find(pointer);
    const FirstContents::Region region = found != touched_.regions().end() ? found->second : FirstContents::Region{};
    const Type type = region.first_read != nullptr ? region.first_read->type : region.written_as.value_or(Type::b32);
    const workload::GeneratedData data = data_of(region.first_read, type, end > start ? end - start : default_size);
    return add_member(names_.at(pointer), data, pointer - start, fixed);
  }

  Target add_member(const std::string& name, const workload::GeneratedData& data, std::uint64_t offset, bool fixed) {
    Target target{naming_.prefix + name, offset};
    if (fixed) {
      constexpr std::uint64_t fixed_for_each_launch = 16;
      target.address = maker_.addresses().passed(naming_.number * fixed_for_each_launch + fixed_++);
    }
    template_.buffers.push_back({target.name, data, fixed ? std::optional(target.address) : std::nullopt});
    return target;
  }

  // `use` is null for an array that is not read.
  workload::GeneratedData data_of(const InferredUse* use, Type type, std::uint64_t size) {
    template_.buffer_bytes += size;
    return {.type = array_type(type), .count = size / isa::bytes_of(type), .fill = fill_for(use)};
  }

  std::optional<workload::Fill> fill_for(const InferredUse* use) {
    if (use == nullptr || use->signal) return std::nullopt;
    if (use->kind == InferredUse::Kind::pointer) return workload::BitsFill{pointee()};
    // Random integers would be out of range as indices, and perhaps as counts.
    if (use->kind == InferredUse::Kind::index || (use->kind != InferredUse::Kind::real && variant_ % 2 == 1)) {
      const std::array<workload::Fill, 3> fills{workload::IotaFill{}, workload::IntegerFill{1}, workload::ZeroFill{}};
      return fills[variant_ % fills.size()];
    }
    // Some kernels, such as those with a square root, give only NaNs for negative data.
    return workload::RandomFill{++seeds_, use->kind == InferredUse::Kind::real && has_both_signs(variant_)};
  }

  // The address of the one buffer that all pointers stored in memory point to.
  std::uint64_t pointee() {
    if (!pointee_) pointee_ = add_member("pointee", data_of(nullptr, Type::b32, pointee_size), 0, true).address;
    return *pointee_;
  }

  const TrialMaker& maker_;
  const FirstContents& touched_;
  const TemplateNames& naming_;
  std::uint32_t variant_;
  std::map<std::uint64_t, std::string> names_;
  LaunchTemplate template_;
  std::uint64_t fixed_ = 0;
  std::uint64_t seeds_ = 0;
  std::optional<std::uint64_t> pointee_;
};

// Of two members with one name, the first stays.
std::vector<workload::NamedData> merged(const std::vector<LaunchTemplate>& templates,
                                        std::vector<workload::NamedData> LaunchTemplate::* members) {
  std::set<std::string> names;
  std::vector<workload::NamedData> all;
  for (const LaunchTemplate& launch_template : templates) {
    for (const workload::NamedData& member : launch_template.*members) {
      if (names.insert(member.name).second) all.push_back(member);
    }
  }
  return all;
}

}  // namespace

LaunchTemplate template_of(const TrialMaker& maker, const Trial& trial, const FirstContents& touched,
                           const TemplateNames& naming, std::uint32_t variant) {
  return TemplateBuilder(maker, touched, naming, variant).launch_template(maker.workload_of(trial));
}

std::string launch_file_text(const support::Path& module, const std::vector<LaunchTemplate>& templates) {
  workload::LaunchDescription file{.module = module,
                                   .buffers = merged(templates, &LaunchTemplate::buffers),
                                   .symbols = merged(templates, &LaunchTemplate::symbols)};
  for (const LaunchTemplate& launch_template : templates) file.launches.push_back(launch_template.launch);
  return workload::launch_file_text(file);
}

}  // namespace ptxemu::verify
