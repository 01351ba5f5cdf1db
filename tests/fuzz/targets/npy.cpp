// A .npy file, with its own type or read as another.
#include "memory/npy.h"

#include <stdexcept>

#include "tests/fuzz/target.h"
#include "tests/helpers/npy_file.h"

namespace ptxemu::fuzz {
namespace {

void read(std::string_view input) {
  const bool as_bfloat = input.find("V2") != std::string_view::npos;
  const memory::TypedArray array = memory::parse_npy(input, as_bfloat ? std::optional(isa::Type::bf16) : std::nullopt);
  if (array.bytes().size() >= input.size()) throw std::logic_error("the array is larger than its file");
}

std::vector<std::string> seeds() {
  const std::string data = "twenty-four bytes of it.";
  return {test::npy_file("<f4", "False", "(6,)", data), test::npy_file(">i2", "True", "(2, 3, 2)", data, 2),
          test::npy_file("|V2", "False", "(3L, 4L)", data, 3), test::npy_file("|b1", "False", "()", "\1"),
          test::npy_file("<u8", "True", "(0, 3)", "")};
}

}  // namespace

const Target npy{"npy", read, seeds};

}  // namespace ptxemu::fuzz
