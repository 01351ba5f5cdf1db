// The C++ names that users know kernels and variables by.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace ptxemu::isa {

// "ns::scale<float>" for a mangled name; any other stays as it is.
std::string plain_name(const std::string& name);

// How well a name fits a mangled one. For ns::scale<float>, the matches are "scale", "ns::scale", "ns::scale<float>"
// and the mangled name.
enum class NameMatch : std::uint8_t { none, unqualified, untemplated, plain, exact };
NameMatch match_of(const std::string& mangled, std::string_view name);

// As support::suggest, for a word that may be a misspelling of any form of these names.
std::string suggest_name(const std::string& word, std::span<const std::string> mangled, std::string_view plural);

}  // namespace ptxemu::isa
