// Prints the random kernel of a seed.
#include <fmt/core.h>

#include <cstdlib>

#include "tests/helpers/random/kernel.h"

int main(int count, char** words) {
  using ptxemu::test::RandomKernel;
  if (count != 2 && count != 3) {
    fmt::print(stderr, "usage: random_kernel SEED [INSTRUCTIONS]\n");
    return 2;
  }
  const std::uint64_t instructions = count == 3 ? std::strtoull(words[2], nullptr, 10) : RandomKernel::usual_length;
  const RandomKernel kernel = ptxemu::test::random_kernel(std::strtoull(words[1], nullptr, 10), instructions);
  fmt::print("// --block {},{},{} --arg 'out=u8[{}]' --arg {}\n{}", kernel.block.x, kernel.block.y, kernel.block.z,
             kernel.block.count() * RandomKernel::bytes_per_thread, RandomKernel::scale, kernel.text);
}
