// A cubin and its listing, as far as the module of machine code.
#include "tests/fuzz/target.h"
#include "tests/helpers/stored_cubin.h"

namespace ptxemu::fuzz {
namespace {

// The listing comes first, and ends at a NUL.
void read(std::string_view input) {
  const std::size_t end = std::min(input.find('\0'), input.size());
  test::load_listed(input.substr(std::min(end + 1, input.size())), std::string(input.substr(0, end)));
}

std::vector<std::string> seeds() { return {test::stored_file("sums.sass") + '\0' + test::stored_file("sums.cubin")}; }

}  // namespace

const Target cubin{"cubin", read, seeds};

}  // namespace ptxemu::fuzz
