// Fat binaries, and the cubins, programs and archives around them, as far as the linked module.
#include "isa/containers/elf.h"
#include "isa/containers/images.h"
#include "tests/fuzz/target.h"
#include "tests/helpers/binary_images.h"

namespace ptxemu::fuzz {
namespace {

void read(std::string_view input) {
  if (!isa::is_binary_image(input))
    throw support::Error(support::ErrorKind::invalid_data, "text has a target of its own");
  isa::load_images("input", {&input, 1}, 90, isa::SecondDefinition::rename);
}

std::vector<std::string> seeds() {
  namespace image = test::image;
  const std::string kernel = ".visible .entry k() { ret; }";
  const std::string caller = ".extern .func f(); .common .global .b8 g[2]; .visible .entry c() { call f; }";
  const std::string callee = ".visible .func f() { ret; } .weak .global .b8 g[4];";
  const std::string cubin = image::cubin_with_lines(kernel);
  const std::string plain = image::fat_binary(image::entry(image::ptx, 80, caller));
  const std::string program = image::elf(
      EM_X86_64,
      {{".nv_fatbin", plain + image::fat_binary(image::entry(image::ptx, 75, kernel, image::lz4) +
                                                image::entry(image::ptx, 90, kernel, image::zstd | image::specific))},
       {"__nv_relfatbin", image::fat_binary(image::entry(image::ptx, 80, callee))},
       {".dynamic", image::bytes_of(Elf64_Dyn{.d_tag = DT_NEEDED})},
       {".dynstr", std::string("libcudart.so.13") + '\0'}});
  return {plain,
          cubin,
          image::fat_binary(image::entry(image::cubin, 80, cubin)),
          image::fat_binary(image::entry(image::cubin, 80, cubin, image::zstd)),
          image::fat_binary(image::concatenated({{75, kernel}, {90, kernel}}, "-maxrregcount 32")),
          program,
          image::archive({"odd", program})};
}

}  // namespace

const Target fat_binary{"fat_binary", read, seeds};

}  // namespace ptxemu::fuzz
