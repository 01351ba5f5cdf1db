#include "isa/containers/fat_binary.h"

#include <lz4.h>
#include <zstd.h>
#include <algorithm>
#include <array>
#include <charconv>

#include "isa/containers/bytes.h"
#include "isa/types.h"

namespace ptxemu::isa {
namespace {

struct ContainerHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t size;
  std::uint64_t entries_size;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t size;
  std::uint64_t padded_size;
  std::uint32_t compressed_size;
  std::uint32_t options_offset;
  std::uint32_t ptx_version;
  std::uint32_t sm;
  std::uint32_t name_offset;
  std::uint32_t name_size;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t plain_size;
};
static_assert(sizeof(ContainerHeader) == 16 && sizeof(EntryHeader) == 64);

constexpr std::uint16_t concatenated_kind = 0x100;

constexpr std::uint64_t lz4_flag = 0x2000;
constexpr std::uint64_t zstd_flag = 0x8000;
constexpr std::uint64_t specific_flag = 0x10'0000;
constexpr std::uint64_t family_flag = 0x20'0000;

constexpr std::uint64_t largest_payload = 1 << 30;
constexpr std::uint64_t best_lz4_ratio = 255;
constexpr std::uint64_t best_zstd_ratio = ZSTD_BLOCKSIZE_MAX / 4;  // a block of one repeated byte

Payload payload_of(const EntryHeader& header, std::string_view padded) {
  if ((header.flags & (zstd_flag | lz4_flag)) == 0) return {padded};
  return {part_of(padded, 0, header.compressed_size),
          (header.flags & zstd_flag) != 0 ? Payload::Encoding::zstd : Payload::Encoding::lz4, header.plain_size};
}

FatBinaryEntry entry_of(const EntryHeader& header, Payload payload, std::string_view header_bytes) {
  using Kind = FatBinaryEntry::Kind;
  const auto has = [&](std::uint64_t flag) { return (header.flags & flag) != 0; };
  return {.kind = header.kind == 1   ? Kind::ptx
                  : header.kind == 2 ? Kind::cubin
                                     : Kind::other,
          .sm = header.sm,
          .suffix = has(specific_flag) ? "a"
                    : has(family_flag) ? "f"
                                       : "",
          .payload = payload,
          .register_cap = register_cap_in(header_bytes)};
}

// A header ends with its name and its options, each padded with at least one NUL.
std::uint64_t length_of(const EntryHeader& header, std::string_view bytes) {
  const auto end_of = [](std::uint64_t offset, std::uint64_t size) {
    return offset == 0 ? 0 : offset + round_up(size + 1, 8);
  };
  const auto [offset, size] = header.options_offset != 0
                                  ? read_at<std::array<std::uint32_t, 2>>(bytes, header.options_offset)
                                  : std::array<std::uint32_t, 2>{};
  return std::max<std::uint64_t>({sizeof(header), end_of(header.name_offset, header.name_size), end_of(offset, size)});
}

// What `nvcc --concat` writes: a table of ordinary headers, whose sizes are offsets into one payload.
void add_concatenated(FatBinary& entries, std::string_view header_bytes, Payload payload) {
  const auto count = read_at<std::uint32_t>(header_bytes, sizeof(EntryHeader));
  std::uint64_t offset = sizeof(EntryHeader) + 8;
  for (std::uint32_t index = 0; index < count; ++index) {
    const auto header = read_at<EntryHeader>(header_bytes, offset);
    const std::string_view own = part_of(header_bytes, offset, length_of(header, header_bytes.substr(offset)));
    payload.part = {header.size, header.padded_size};
    entries.push_back(entry_of(header, payload, own));
    offset += own.size();
  }
}

FatBinary entries_in(std::string_view bytes) {
  FatBinary entries;
  while (!bytes.empty()) {
    const auto header = read_at<EntryHeader>(bytes, 0);
    if (header.size < sizeof(header)) reject_damaged("an entry of a fat binary has too short a header");
    const Payload payload = payload_of(header, part_of(bytes, header.size, header.padded_size));
    if (header.kind == concatenated_kind) {
      add_concatenated(entries, bytes.substr(0, header.size), payload);
    } else {
      entries.push_back(entry_of(header, payload, bytes.substr(0, header.size)));
    }
    bytes.remove_prefix(header.size + header.padded_size);
  }
  return entries;
}

// This is checked before any memory is allocated for the payload.
bool is_size_plausible(const Payload& payload) {
  if (payload.plain_size > largest_payload || payload.stored.size() > largest_payload) return false;
  if (payload.encoding == Payload::Encoding::lz4) return payload.plain_size <= payload.stored.size() * best_lz4_ratio;
  if (payload.plain_size > payload.stored.size() * best_zstd_ratio) return false;
  const auto framed = ZSTD_getFrameContentSize(payload.stored.data(), payload.stored.size());
  return framed == ZSTD_CONTENTSIZE_UNKNOWN || framed == payload.plain_size;
}

}  // namespace

std::optional<std::uint32_t> register_cap_in(std::string_view options) {
  const std::size_t digits = options.find_first_of("0123456789", options.rfind("-maxrregcount"));
  std::uint32_t cap = 0;
  if (digits != std::string_view::npos) std::from_chars(options.data() + digits, options.data() + options.size(), cap);
  return cap != 0 ? std::optional(cap) : std::nullopt;
}

std::string Payload::decode() const {
  if (part) return std::string(part_of(Payload{stored, encoding, plain_size}.decode(), part->offset, part->size));
  if (encoding == Encoding::plain) return std::string(stored);
  if (!is_size_plausible(*this)) reject_damaged("a compressed entry is not of the size that it claims");
  std::string plain(plain_size, '\0');
  const std::size_t size = encoding == Encoding::zstd
                               ? ZSTD_decompress(plain.data(), plain.size(), stored.data(), stored.size())
                               : LZ4_decompress_safe(stored.data(), plain.data(), static_cast<int>(stored.size()),
                                                     static_cast<int>(plain.size()));
  if (size != plain_size) reject_damaged("a compressed entry does not decompress");
  return plain;
}

std::vector<FatBinary> fat_binaries_in(std::string_view bytes) {
  std::vector<FatBinary> binaries;
  // The host's linker pads between them.
  for (std::size_t at = bytes.find_first_not_of('\0'); at < bytes.size(); at = bytes.find_first_not_of('\0', at)) {
    const auto header = read_at<ContainerHeader>(bytes, at);
    if (!bytes.substr(at).starts_with(fat_binary_magic) || header.size < sizeof(header)) {
      reject_damaged("a fat binary does not begin as it should");
    }
    binaries.push_back(entries_in(part_of(bytes, at + header.size, header.entries_size)));
    at += header.size + header.entries_size;
  }
  return binaries;
}

std::uint64_t fat_binary_size_at(const char* start) {
  const auto header = read_at<ContainerHeader>({start, sizeof(ContainerHeader)}, 0);
  return header.size + header.entries_size;
}

}  // namespace ptxemu::isa
