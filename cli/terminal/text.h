// Numbers and tables, laid out for a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ptxemu::cli {

// "1,234,567"
std::string grouped(std::uint64_t number);
// "1 buffer", "2 buffers"
std::string counted(std::uint64_t count, std::string_view one, std::string_view many = {});

// Quotes the text as one word of a POSIX shell.
std::string shell_word(std::string_view text);

using Table = std::vector<std::vector<std::string>>;

// Indented, with the first column aligned left and the others right.
std::string render(const Table& table);

}  // namespace ptxemu::cli
