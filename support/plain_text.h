// Text files as editors and tools save them.
#pragma once

#include "support/diagnostic.h"

namespace ptxemu::support {

// Drops a byte-order mark and trailing NULs, and ends each line with LF alone. Throws an Error of this kind for UTF-16.
void make_plain(Source& source, ErrorKind kind);

}  // namespace ptxemu::support
