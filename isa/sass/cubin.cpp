// NVIDIA does not document cubins, so this is what ptxas 12 and 13 are seen to write.
#include "isa/sass/cubin.h"

#include <fmt/format.h>

#include <set>

#include "isa/containers/bytes.h"

namespace ptxemu::isa::sass {
namespace {

constexpr std::string_view info_prefix = ".nv.info";

// A record of an .nv.info section. In one format its value is the size of what follows.
struct RecordHeader {
  std::uint8_t format;
  std::uint8_t attribute;
  std::uint16_t value;
};
constexpr std::uint8_t sized_format = 4;

enum class Attribute : std::uint8_t {
  max_threads = 0x05,
  parameter_bank = 0x0a,
  required_threads = 0x10,
  stack_size = 0x12,
  parameter = 0x17,
  registers = 0x2f,
  cluster_shape = 0x3d,
  explicit_cluster = 0x3e,
  max_cluster_rank = 0x3f,
  large_parameter = 0x45,
  blocks_are_clusters = 0x5b,
};

struct ParameterRecord {
  std::uint32_t index;
  std::uint16_t ordinal;
  std::uint16_t offset;
  std::uint32_t size_and_flags;
};

void read_kernel_record(Attribute attribute, std::string_view data, FunctionInfo& info) {
  switch (attribute) {
    case Attribute::max_threads: info.tuning.maxntid = read_at<Dim3>(data, 0); break;
    case Attribute::required_threads: info.tuning.reqntid = read_at<Dim3>(data, 0); break;
    case Attribute::cluster_shape: info.tuning.reqnctapercluster = read_at<Dim3>(data, 0); break;
    case Attribute::explicit_cluster: info.tuning.explicitcluster = true; break;
    case Attribute::blocks_are_clusters: info.tuning.blocksareclusters = true; break;
    case Attribute::max_cluster_rank: info.tuning.maxclusterrank = read_at<std::uint32_t>(data, 0); break;
    case Attribute::parameter_bank: info.parameter_base = read_at<std::uint16_t>(data, 4); break;
    case Attribute::parameter:
    case Attribute::large_parameter: {
      const auto record = read_at<ParameterRecord>(data, 0);
      const std::uint32_t size =
          attribute == Attribute::parameter ? record.size_and_flags >> 18 : record.size_and_flags & 0xffff;
      info.parameters[record.ordinal] = {record.offset, size};
      break;
    }
    default: break;
  }
}

}  // namespace

Cubin::Cubin(std::string_view bytes)
    : size_(bytes.size()), sm_(target_of_cubin(bytes)), sections_(sections_of(bytes)), symbols_(symbols_of(bytes)) {
  for (const ElfSection& section : sections_) by_name_.emplace(section.name, &section - sections_.data());
  for (const ElfRelocation& relocation : isa::relocations_of(bytes)) {
    if (relocation.symbol >= symbols_.size()) reject_damaged("a relocation has no symbol");
    relocations_[relocation.section].push_back(relocation);
  }

  if (const ElfSection* common = section_named(info_prefix)) read_info(*common, nullptr);
  for (const std::uint32_t kernel : kernels()) {
    const ElfSection* own = section_named(fmt::format("{}.{}", info_prefix, symbols_[kernel].name));
    if (own != nullptr) read_info(*own, &infos_[kernel]);
  }
}

void Cubin::read_info(const ElfSection& section, FunctionInfo* owner) {
  for (std::string_view rest = section.bytes; !rest.empty();) {
    const auto header = read_at<RecordHeader>(rest, 0);
    const std::string_view data = part_of(rest, sizeof(header), header.format == sized_format ? header.value : 0);
    rest.remove_prefix(sizeof(header) + data.size());

    const auto attribute = static_cast<Attribute>(header.attribute);
    if (attribute == Attribute::registers || attribute == Attribute::stack_size) {
      const auto [symbol, value] = read_at<std::array<std::uint32_t, 2>>(data, 0);
      (attribute == Attribute::registers ? infos_[symbol].registers : infos_[symbol].stack_bytes) = value;
    } else if (owner != nullptr) {
      read_kernel_record(attribute, data, *owner);
    }
  }
}

const ElfSection* Cubin::section_named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &sections_[found->second];
}

const ElfSection& Cubin::section_of(const ElfSymbol& symbol) const {
  return symbol.section < sections_.size() ? sections_[symbol.section] : sections_.front();
}

std::span<const ElfRelocation> Cubin::relocations_of(const ElfSection& section) const {
  const auto found = relocations_.find(static_cast<std::uint32_t>(&section - sections_.data()));
  return found == relocations_.end() ? std::span<const ElfRelocation>() : found->second;
}

const FunctionInfo& Cubin::info_of(std::uint32_t symbol) const {
  static const FunctionInfo none;
  const auto found = infos_.find(symbol);
  return found == infos_.end() ? none : found->second;
}

bool Cubin::is_kernel(const ElfSymbol& symbol) {
  constexpr std::uint8_t entry_flag = 0x10;
  return symbol.is_function && symbol.section != 0 && (symbol.other & entry_flag) != 0;
}

std::vector<std::uint32_t> Cubin::kernels() const {
  std::vector<std::uint32_t> found;
  for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
    if (is_kernel(symbols_[index])) found.push_back(index);
  }
  return found;
}

std::vector<std::uint32_t> Cubin::sections_reached_by(std::vector<std::uint32_t> kernels) const {
  std::vector<std::uint32_t> reached = std::move(kernels);
  std::set<std::uint32_t> seen(reached.begin(), reached.end());
  const auto add_from = [&](const ElfSection& section) {
    for (const ElfRelocation& relocation : relocations_of(section)) {
      const ElfSymbol& symbol = symbols_[relocation.symbol];
      const bool starts_section = symbol.is_function && symbol.section != 0 && symbol.value == 0;
      if (starts_section && !is_kernel(symbol) && seen.insert(relocation.symbol).second)
        reached.push_back(relocation.symbol);
    }
  };
  // Any kernel may call a function whose address is in memory.
  for (const ElfSection& section : sections_) {
    if (section.name.starts_with(".nv.global") || section.name.starts_with(".nv.constant")) add_from(section);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t next = 0; next < reached.size(); ++next) add_from(section_of(symbols_[reached[next]]));
  return reached;
}

std::optional<std::string> Cubin::ptx() const {
  const auto is_ptx = [](const ElfSection& section) { return section.name.starts_with(".nv_debug_ptx_txt"); };
  if (std::ranges::count_if(sections_, is_ptx) != 1) return std::nullopt;
  std::string text(std::ranges::find_if(sections_, is_ptx)->bytes);
  std::ranges::replace(text, '\0', '\n');
  return text;
}

}  // namespace ptxemu::isa::sass
