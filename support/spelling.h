// Guessing what a misspelt name was meant to be.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ptxemu::support {

// A hint: "did you mean 'expect'?" if one of `names` is close to `word`, and otherwise nothing.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& names);
// The same, but otherwise "the <plural> are a, b, c".
std::string suggest(std::string_view word, std::span<const std::string> names, std::string_view plural);

}  // namespace ptxemu::support
