// A program or a library, in which the loader's auditor looks for functions to redirect.
#include "isa/containers/linked_runtime.h"
#include "tests/fuzz/target.h"
#include "tests/helpers/linked_runtime.h"

namespace ptxemu::fuzz {
namespace {

void read(std::string_view input) {
  isa::runtime_in(input);
  isa::dynamic_symbols_of(input);
  isa::function_starts(input);
}

std::vector<std::string> seeds() {
  using namespace test::image;
  return {file_with_functions(names_of_calls(), 13000), file_with_functions({"cudaMalloc"}, 12000)};
}

}  // namespace

const Target host_file{"host_file", read, seeds};

}  // namespace ptxemu::fuzz
