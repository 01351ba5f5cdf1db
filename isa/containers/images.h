// Finds the PTX in whatever holds it: text, a fat binary, a cubin, or a host executable, library or object file.
//
// An image is the bytes of one of those. Nothing here copies or decompresses until asked, so an image must outlive what
// is found in it. Everything throws Error for an image that is damaged.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/diagnostic.h"

namespace ptxemu::isa {

struct EmbeddedPtx {
  enum class Encoding : std::uint8_t { plain, zstd, lz4, nul_for_newline };

  std::uint32_t sm = 0;  // 0 where only the text says
  std::string suffix;    // "a" in compute_90a
  Encoding encoding = Encoding::plain;
  std::string_view stored;
  std::uint64_t plain_size = 0;  // of compressed text

  std::string text() const;
};

// What was compiled from one source file: its PTX for each target. There is none if it is only machine code.
struct CompiledUnit {
  std::vector<EmbeddedPtx> versions;
  bool has_machine_code = false;

  // The newest that a GPU of this architecture runs, or failing that the oldest. Null if there is none.
  const EmbeddedPtx* best_for(std::uint32_t sm) const;
};

// An image has no PTX. The hint names the flag to rebuild it with.
class NoPtxError : public Error {
 public:
  explicit NoPtxError(const std::string& image_name);
};

// False for text.
bool is_binary_image(std::string_view image);
std::vector<CompiledUnit> units_in(std::string_view image);

// The images behind a pointer that a CUDA program hands over with no size: text that ends in NUL, a fat binary, a
// cubin, or nvcc's wrapper of a fat binary. Only a wrapper of relocatable code (-rdc) gives several, which are to be
// linked.
std::vector<std::string_view> images_at(const void* start);

}  // namespace ptxemu::isa
