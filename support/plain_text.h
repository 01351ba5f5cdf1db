// Normalising text files, which editors and tools save in different ways.
#pragma once

#include "support/diagnostic.h"

namespace ptxemu::support {

// Drops a byte-order mark and trailing NULs, and ends each line with LF alone. Throws an Error of this kind for UTF-16.
void make_plain(Source& source, ErrorKind kind);

}  // namespace ptxemu::support
