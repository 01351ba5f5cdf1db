// Writes each target's seeds into FOLDER/TARGET/.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "tests/fuzz/target.h"

int main(int count, char** arguments) {
  if (count != 2) {
    fmt::print(stderr, "usage: write_seeds FOLDER\n");
    return 2;
  }
  for (const ptxemu::fuzz::Target* target : ptxemu::fuzz::targets) {
    const auto folder = std::filesystem::path(arguments[1]) / target->name;
    std::filesystem::create_directories(folder);
    int number = 0;
    for (const std::string& seed : target->seeds()) {
      std::ofstream(folder / fmt::format("seed-{}", ++number), std::ios::binary) << seed;
    }
  }
}
