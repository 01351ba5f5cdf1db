// Keeps an output from replacing a file of another kind, as when a slip of the tab key names the source.
#pragma once

#include <optional>
#include <string_view>

#include "support/files.h"

namespace ptxemu::support {

// The kind that the start of a file shows, if it shows one.
std::optional<FileKind> kind_shown_by(std::string_view start);
// Whether a regular file is there, and begins as one of that kind does.
bool holds(const Path& path, FileKind kind);

// Throws Error if the path has a file that is of another kind, by its contents or else by its name.
void refuse_other_kind(const Path& path, FileKind kind);

}  // namespace ptxemu::support
