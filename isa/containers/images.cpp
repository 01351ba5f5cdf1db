#include "isa/containers/images.h"

#include <ar.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <iterator>
#include <map>
#include <tuple>

#include "isa/containers/bytes.h"
#include "isa/containers/elf.h"
#include "isa/containers/grid_library.h"

namespace ptxemu::isa {
namespace {

using Units = std::vector<CompiledUnit>;

// What nvcc's host code registers.
struct Wrapper {
  std::uint32_t magic;
  std::uint32_t version;
  const char* fat_binary;
  const char* const* relocatable;  // in version 2: one for each object file, then null
};
constexpr std::string_view wrapper_magic = "\xb1\x43\x62\x46";

void append(Units& units, Units more) { std::ranges::move(more, std::back_inserter(units)); }

constexpr std::uint64_t most_ptx = 1 << 30;
// Machine code is decompressed only to look for PTX in it, a cubin at a time, so a large library may have more.
constexpr std::uint64_t most_code_per_byte = 100;

void require_within_limit(std::uint64_t ptx_bytes) {
  if (ptx_bytes > most_ptx) {
    throw support::Error(support::ErrorKind::invalid_data,
                         fmt::format("the binary holds more than {} MiB of PTX", most_ptx >> 20));
  }
}

// A cubin's cap is not known, so one is assumed under which no launch is refused.
constexpr std::uint32_t cap_for_any_block = 64;

std::vector<std::string_view> objects_in(std::string_view archive) {
  std::vector<std::string_view> objects;
  for (std::uint64_t offset = SARMAG; offset < archive.size();) {
    const auto header = read_at<ar_hdr>(archive, offset);
    std::uint64_t size = 0;
    if (std::from_chars(std::begin(header.ar_size), std::end(header.ar_size), size).ec != std::errc{}) {
      reject_damaged("a member of the archive has no size");
    }
    const std::string_view member = part_of(archive, offset + sizeof(header), size);
    if (member.starts_with(elf_magic)) objects.push_back(member);
    offset += sizeof(header) + size + size % 2;
  }
  return objects;
}

// Relocatable code is left out, since it runs only once it is linked.
void add_fat_binaries(std::vector<FatBinary>& found, std::string_view image) {
  if (image.starts_with(fat_binary_magic)) {
    std::ranges::move(fat_binaries_in(image), std::back_inserter(found));
  } else if (image.starts_with(ARMAG)) {
    for (const std::string_view object : objects_in(image)) add_fat_binaries(found, object);
  } else if (image.starts_with(elf_magic) && is_cubin(image)) {
    found.push_back({{.kind = FatBinaryEntry::Kind::cubin, .sm = target_of_cubin(image), .payload = {image}}});
  } else if (image.starts_with(elf_magic)) {
    for (const std::string_view bytes : sections_starting(image, ".nv_fatbin"))
      std::ranges::move(fat_binaries_in(bytes), std::back_inserter(found));
  }
}

// A fat binary's cubins for one target do the same, so it gives only the most specific of them.
std::vector<FatBinaryEntry> cubin_entries(std::span<const std::string_view> images) {
  std::vector<FatBinary> binaries;
  for (const std::string_view image : images) add_fat_binaries(binaries, image);
  std::vector<FatBinaryEntry> cubins;
  for (const FatBinary& binary : binaries) {
    std::map<std::uint32_t, const FatBinaryEntry*> by_target;
    for (const FatBinaryEntry& entry : binary) {
      if (entry.kind == FatBinaryEntry::Kind::cubin && (!by_target.contains(entry.sm) || entry.suffix == "a"))
        by_target[entry.sm] = &entry;
    }
    for (const auto& [target, entry] : by_target) cubins.push_back(*entry);
  }
  return cubins;
}

class UnitFinder {
 public:
  explicit UnitFinder(std::string_view image) : most_code_(std::max(most_ptx, most_code_per_byte * image.size())) {}

  Units in_fat_binaries(std::string_view bytes) {
    Units units;
    for (const FatBinary& binary : fat_binaries_in(bytes)) append(units, in_fat_binary(binary));
    return units;
  }

  Units in_elf(std::string_view elf) {
    if (is_cubin(elf)) return in_fat_binary({{.kind = FatBinaryEntry::Kind::cubin, .payload = {elf}}});
    Units units = in_sections(elf, ".nv_fatbin");
    Units relocatable = in_sections(elf, "__nv_relfatbin");
    // The cubin that relocatable code was linked into would give its texts a second time.
    std::erase_if(units, [&](const CompiledUnit& unit) {
      return !relocatable.empty() && !unit.versions.empty() &&
             std::holds_alternative<std::string>(unit.versions.front().contents);
    });
    append(units, std::move(relocatable));
    return units;
  }

  Units in_archive(std::string_view archive) {
    Units units;
    for (const std::string_view member : objects_in(archive)) append(units, in_elf(member));
    return units;
  }

 private:
  Units in_sections(std::string_view elf, std::string_view name) {
    Units units;
    for (const std::string_view bytes : sections_starting(elf, name)) append(units, in_fat_binaries(bytes));
    return units;
  }

  Units in_fat_binary(FatBinary binary) {
    CompiledUnit unit;
    for (const FatBinaryEntry& entry : binary) {
      if (entry.kind == FatBinaryEntry::Kind::ptx)
        unit.versions.push_back({entry.sm, entry.suffix, entry.payload, entry.register_cap});
    }
    if (!unit.versions.empty()) return {unit};
    std::erase_if(binary, [](const FatBinaryEntry& entry) { return entry.kind != FatBinaryEntry::Kind::cubin; });
    for (const FatBinaryEntry& cubin : binary) count_code(cubin.payload.decoded_size());
    Units units(binary.empty() ? 0 : 1);
    for (const FatBinaryEntry& cubin : binary) add_texts(units, cubin);
    return units;
  }

  void count_code(std::uint64_t size) {
    if (size > most_code_ - code_bytes_) {
      throw support::Error(support::ErrorKind::invalid_data,
                           fmt::format("the binary's machine code decompresses to more than {} MiB", most_code_ >> 20));
    }
    code_bytes_ += size;
  }

  // A cubin that was linked from several files has a text for each, with NUL in place of its newlines. nvlink gives
  // each a section, and nvJitLink joins them in one.
  void add_texts(Units& units, const FatBinaryEntry& cubin) {
    const std::string elf = cubin.payload.decode();
    if (!elf.starts_with(elf_magic)) return;
    std::size_t count = 0;
    for (std::string_view rest : sections_starting(elf, ".nv_debug_ptx_txt")) {
      require_within_limit(ptx_bytes_ += rest.size());
      while (!rest.empty()) {
        using namespace std::string_view_literals;
        const std::size_t own = std::min(rest.find(".version "), rest.size());
        std::string text(rest.substr(0, rest.find("\0.version "sv, own)));
        rest.remove_prefix(text.size());
        std::ranges::replace(text, '\0', '\n');
        if (units.size() == count) units.emplace_back();
        units[count++].versions.push_back({cubin.sm, cubin.suffix, std::move(text), cap_for_any_block});
      }
    }
  }

  const std::uint64_t most_code_;
  std::uint64_t code_bytes_ = 0;
  std::uint64_t ptx_bytes_ = 0;
};

// Checks the total size of the PTX before any of it is decompressed.
void require_within_limit(const Units& units, std::uint32_t sm) {
  std::uint64_t ptx_bytes = 0;
  for (const CompiledUnit& unit : units) {
    if (const EmbeddedPtx* best = unit.best_for(sm))
      require_within_limit(ptx_bytes += std::min(best->size(), most_ptx + 1));
  }
}

// nvcc links the device runtime into all relocatable code, though few programs call it.
bool is_device_runtime(std::string_view text) {
  return text.find("_cuda_device_runtime_cu_") != std::string_view::npos;
}

// It reads no further than a NUL, so it is safe on the shortest text.
bool starts_with(const char* start, std::string_view magic) {
  return std::strncmp(start, magic.data(), magic.size()) == 0;
}

std::string_view image_at(const char* start) {
  if (starts_with(start, fat_binary_magic)) return {start, fat_binary_size_at(start)};
  if (starts_with(start, elf_magic)) return {start, elf_size_at(start)};
  return start;
}

}  // namespace

std::uint64_t EmbeddedPtx::size() const {
  const auto* payload = std::get_if<Payload>(&contents);
  return payload != nullptr ? payload->decoded_size() : std::get<std::string>(contents).size();
}

std::string EmbeddedPtx::text() const {
  const auto* payload = std::get_if<Payload>(&contents);
  return payload != nullptr ? payload->decode() : std::get<std::string>(contents);
}

const EmbeddedPtx* CompiledUnit::best_for(std::uint32_t sm) const {
  const auto merit = [&](const EmbeddedPtx& ptx) {
    const bool is_tied = ptx.suffix == "a" ? ptx.sm != sm : ptx.suffix == "f" && ptx.sm / 10 != sm / 10;
    const bool runs = ptx.sm <= sm && !is_tied;
    return std::tuple(runs, runs ? std::int64_t{ptx.sm} : -std::int64_t{ptx.sm}, runs != ptx.suffix.empty());
  };
  return versions.empty() ? nullptr : &*std::ranges::max_element(versions, {}, merit);
}

NoCodeError::NoCodeError(const std::string& image_name, std::uint32_t sm)
    : support::Error(support::ErrorKind::unsupported,
                     fmt::format("{} holds neither PTX nor machine code for sm_{}", image_name, sm),
                     fmt::format("choose another GPU with --arch, or rebuild it with nvcc -arch=sm_{}", sm)) {}

bool is_binary_image(std::string_view image) {
  return image.starts_with(elf_magic) || image.starts_with(fat_binary_magic) || image.starts_with(ARMAG);
}

std::vector<CompiledUnit> units_in(std::string_view image) {
  UnitFinder finder(image);
  if (image.starts_with(elf_magic)) return finder.in_elf(image);
  if (image.starts_with(fat_binary_magic)) return finder.in_fat_binaries(image);
  if (image.starts_with(ARMAG)) return finder.in_archive(image);
  return {{.versions = {
               {.contents = Payload{image}, .register_cap = register_cap_in(image.substr(image.rfind('\n') + 1))}}}};
}

std::optional<std::uint32_t> register_cap_of(std::span<const std::string_view> images, std::uint32_t sm) {
  std::optional<std::uint32_t> lowest;
  for (const std::string_view image : images) {
    for (const CompiledUnit& unit : units_in(image)) {
      const EmbeddedPtx* best = unit.best_for(sm);
      if (best != nullptr && best->register_cap) lowest = std::min(*best->register_cap, lowest.value_or(~0U));
    }
  }
  return lowest;
}

bool holds_ptx(std::span<const std::string_view> images) {
  return std::ranges::any_of(images, [](std::string_view image) {
    return std::ranges::any_of(units_in(image), [](const CompiledUnit& unit) { return !unit.versions.empty(); });
  });
}

std::set<std::uint32_t> machine_code_targets(std::span<const std::string_view> images) {
  std::set<std::uint32_t> targets;
  for (const FatBinaryEntry& cubin : cubin_entries(images)) targets.insert(cubin.sm);
  return targets;
}

std::vector<std::string> cubins_for(std::span<const std::string_view> images, std::uint32_t target) {
  std::vector<FatBinaryEntry> entries = cubin_entries(images);
  std::erase_if(entries, [&](const FatBinaryEntry& cubin) { return cubin.sm != target; });
  std::uint64_t bytes = 0;
  for (const FatBinaryEntry& cubin : entries) bytes += std::min(cubin.payload.decoded_size(), most_ptx + 1);
  if (bytes > most_ptx) {
    throw support::Error(
        support::ErrorKind::invalid_data,
        fmt::format("the binary holds more than {} MiB of machine code for sm_{}", most_ptx >> 20, target));
  }
  std::vector<std::string> cubins;
  for (const FatBinaryEntry& cubin : entries) cubins.push_back(cubin.payload.decode());
  return cubins;
}

Module load_images(const std::string& name, std::span<const std::string_view> images, std::uint32_t sm,
                   SecondDefinition second) {
  Units units;
  for (const std::string_view image : images) append(units, units_in(image));
  require_within_limit(units, sm);
  std::vector<support::Source> sources;
  std::vector<support::Source> libraries;
  std::size_t without_ptx = 0;
  for (const CompiledUnit& unit : units) {
    if (const EmbeddedPtx* best = unit.best_for(sm)) {
      support::Source source{.file = fmt::format("{} (part {})", name, &unit - units.data() + 1), .text = best->text()};
      (units.size() > 1 && is_device_runtime(source.text) ? libraries : sources).push_back(std::move(source));
    } else {
      ++without_ptx;
    }
  }
  if (sources.empty()) throw NoCodeError(name, sm);
  if (std::ranges::any_of(sources, [](const support::Source& each) {
        return each.text.find(grid_library_prefix) != std::string::npos;
      })) {
    libraries.insert(libraries.begin(), {.file = "the grid barrier", .text = std::string(grid_library)});
  }
  Module module = link(name, std::move(sources), std::move(libraries), second);
  // nvcc's link step adds one unit without PTX, with no kernel in it.
  if (without_ptx > 1) {
    module.warnings.push_back(
        {.kind = support::ErrorKind::unsupported,
         .message = fmt::format("some parts of {} hold only machine code, and are left out", name),
         .hint = "--machine-code runs the machine code of all its parts"});
  }
  return module;
}

std::vector<std::string_view> images_at(const void* start, bool prefers_machine_code) {
  const auto* bytes = static_cast<const char*>(start);
  if (!starts_with(bytes, wrapper_magic)) return {image_at(bytes)};
  const auto wrapper = read_at<Wrapper>({bytes, sizeof(Wrapper)}, 0);
  if (wrapper.version != 2 || wrapper.relocatable == nullptr) return {image_at(wrapper.fat_binary)};
  std::vector<std::string_view> images;
  for (const char* const* next = wrapper.relocatable; *next != nullptr; ++next) images.push_back(image_at(*next));
  const std::vector<std::string_view> linked{image_at(wrapper.fat_binary)};
  // The device runtime comes last, and may have PTX where the program has none.
  const bool needs_machine_code = prefers_machine_code || images.empty() || !holds_ptx(std::span(images).first(1));
  return needs_machine_code && !machine_code_targets(linked).empty() ? linked : images;
}

}  // namespace ptxemu::isa
