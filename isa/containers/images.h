// Finds the PTX and the cubins in whatever holds it: text, a fat binary, a cubin, or the host's executable, library or
// object file.
//
// An image is the bytes of one of those, and must outlive what is found in it. Everything throws support::Error for an
// image that is damaged, or would decompress to far more than a real one.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "isa/containers/fat_binary.h"
#include "isa/containers/linker.h"
#include "isa/module.h"
#include "support/diagnostic.h"

namespace ptxemu::isa {

struct EmbeddedPtx {
  std::uint32_t sm = 0;  // 0 where only the text says
  std::string suffix;    // "a" in compute_90a
  // PTX from a cubin that was built with -lineinfo is plain text already.
  std::variant<Payload, std::string> contents;
  // What the compiler was told with -maxrregcount, which the PTX does not say.
  std::optional<std::uint32_t> register_cap;

  std::uint64_t size() const;
  std::string text() const;
};

// What was compiled from one source file: its PTX for each target. There is none if it is only machine code.
struct CompiledUnit {
  std::vector<EmbeddedPtx> versions;

  // The newest version that a GPU of this architecture runs, or failing that the oldest. Null if there is none.
  const EmbeddedPtx* best_for(std::uint32_t sm) const;
};

// An image has no code that runs on the GPU. The hint names the flag to rebuild it with.
class NoCodeError : public support::Error {
 public:
  NoCodeError(const std::string& image_name, std::uint32_t sm);
};

// False for text.
bool is_binary_image(std::string_view image);
// The lowest cap on registers that the images were compiled with. A comment in the last line of a text may give one.
std::optional<std::uint32_t> register_cap_of(std::span<const std::string_view> images, std::uint32_t sm);
// Finds the units without decompressing any PTX.
std::vector<CompiledUnit> units_in(std::string_view image);

bool holds_ptx(std::span<const std::string_view> images);
// The architectures that the images have machine code for.
std::set<std::uint32_t> machine_code_targets(std::span<const std::string_view> images);
// The cubins for one of those.
std::vector<std::string> cubins_for(std::span<const std::string_view> images, std::uint32_t target);

// The best PTX of each unit in the images, parsed, linked and validated. `name` stands for its file.
Module load_images(const std::string& name, std::span<const std::string_view> images, std::uint32_t sm,
                   SecondDefinition second = SecondDefinition::refuse);

// The images behind a pointer that a CUDA program hands over with no size: text that ends in NUL, a fat binary, a
// cubin, or nvcc's wrapper of a fat binary. Only a wrapper of relocatable code (-rdc) gives several, unless it is
// to run as the machine code that they were linked into.
std::vector<std::string_view> images_at(const void* start, bool prefers_machine_code = false);

}  // namespace ptxemu::isa
