// A report as JSON, with the keys that docs/formats.md lists.
#pragma once

#include <string>

#include "cli/report.h"
#include "support/diagnostic.h"

namespace ptxemu::cli {

// One object and a newline. Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const Report& report, const support::Warnings& warnings);

// Returns the text with that same replacement.
std::string as_utf8(const std::string& text);

}  // namespace ptxemu::cli
