// nvcc's fat binaries. NVIDIA does not document them, so this is what nvcc 12 and 13 are seen to write.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptxemu::isa {

inline constexpr std::string_view fat_binary_magic = "\x50\xed\x55\xba";

// Bytes as a container holds them.
struct Payload {
  enum class Encoding : std::uint8_t { plain, zstd, lz4 };

  std::string_view stored;
  Encoding encoding = Encoding::plain;
  std::uint64_t plain_size = 0;  // if it is compressed

  // If several entries are compressed together, the part of the plain bytes that is this one's.
  struct Part {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };
  std::optional<Part> part;

  // What decoding it costs.
  std::uint64_t decoded_size() const { return encoding == Encoding::plain ? stored.size() : plain_size; }
  // Throws support::Error.
  std::string decode() const;
};

struct FatBinaryEntry {
  enum class Kind : std::uint8_t { ptx, cubin, other };

  Kind kind = Kind::other;
  std::uint32_t sm = 0;
  std::string suffix;  // "a" in compute_90a
  Payload payload;
  std::optional<std::uint32_t> register_cap;
};

// The value of -maxrregcount in text that holds options for ptxas.
std::optional<std::uint32_t> register_cap_in(std::string_view options);

using FatBinary = std::vector<FatBinaryEntry>;

// The fat binaries that lie one after another in a section or a file. Throws support::Error.
std::vector<FatBinary> fat_binaries_in(std::string_view bytes);
// The size of the fat binary that starts here, trusting its header.
std::uint64_t fat_binary_size_at(const char* start);

}  // namespace ptxemu::isa
