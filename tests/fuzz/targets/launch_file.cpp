// A launch file, in a scratch folder with two small arrays.
#include "workload/launch_file.h"

#include <algorithm>

#include "tests/fuzz/target.h"
#include "tests/helpers/npy_file.h"
#include "tests/helpers/scratch.h"
#include "workload/json/value.h"

namespace ptxemu::fuzz {
namespace {

constexpr std::uint64_t largest_generated_array = 1024;

struct Folder : test::Scratch {
  Folder() {
    write("a.bin", "sixteen bytes...");
    write("a.npy", test::npy_file("<f4", "False", "(4,)", "sixteen bytes..."));
  }
};

bool names_a_file_elsewhere(const workload::JsonValue& value) {
  const bool leaves = value.text.find('/') != std::string::npos || value.text.starts_with("..");
  return (value.key == "file" && leaves) || std::ranges::any_of(value.children, names_a_file_elsewhere);
}

void read(std::string_view input) {
  static const Folder folder;
  const support::Source source{.file = folder.path("launch.json"), .text = std::string(input)};
  if (names_a_file_elsewhere(workload::parse_json(source))) {
    throw support::Error(support::ErrorKind::io, "the fuzzer reads only from its own folder");
  }
  for (const workload::Buffer& buffer : workload::parse_launch_file(source).buffers) {
    if (buffer.data.size() <= largest_generated_array) buffer.data.bytes();
  }
}

std::vector<std::string> seeds() {
  return {R"({"module": "k.ptx", "launches": [{"kernel": "k"}]})",
          R"({"version": 1, "module": "k.ptx", "note": "é", // a comment
          "buffers": {"x": {"type": "f16", "count": 8, "fill": "random", "seed": 1},
                      "y": {"type": "s8", "count": 4, "fill": "iota", "address": "0x7000000"},
                      "z": {"type": "bf16", "count": 2, "fill": -1.5e3}},
          "launches": [{"kernel": "k", "grid": [4, 2], "block": 32, "cluster": [2], "shared": 16,
                        "args": [1, 2.0, "x", {"buffer": "y", "offset": -1}, {"u64": "0xff"}, {"hex": "00ff"}]}]})",
          R"({"module": "k.ptx", "buffers": {"x": {"file": "a.npy"}, "y": {"type": "u32", "file": "a.bin"}},
          "symbols": {"s": {"type": "f64", "values": [0.5, "nan", "-inf"]}, "t": {"hex": "01"}},
          "launches": [{"kernel": "k"}],
          "expect": {"x": {"file": "a.bin", "rtol": 1e-6, "atol": 0}, "y": {"type": "u32", "count": 4}}})",
          R"({"module": "k.ptx",
          "buffers": {"x": {"type": "f32", "count": 1024},
                      "map": {"tensor_map": {"buffer": "x", "dims": 64, "box": 32, "fill": "nan"}}},
          "launches": [{"kernel": "k", "args": [{"tensor_map": {
            "buffer": "x", "offset": 16, "type": "u16", "dims": [64, 16], "strides": [128], "box": [32, 8],
            "element_strides": [1, 2], "interleave": 0, "swizzle": 64}}]}]})"};
}

}  // namespace

const Target launch_file{"launch_file", read, seeds};

}  // namespace ptxemu::fuzz
