// Colour is added to finished text, so that no other code knows of it.
#pragma once

#include <string>
#include <string_view>

namespace ptxemu::cli {

// Colours carets, and the verdict or severity of each line that is not indented: "ok: ...", "blur: mismatch; ...",
// "blur.ptx:3:1: error: ...".
std::string in_colour(std::string_view text);

}  // namespace ptxemu::cli
