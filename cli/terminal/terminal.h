// What a stream can show besides plain text.
#pragma once

#include <ostream>

namespace ptxemu::cli {

// The defaults are those of a file or a pipe.
struct Terminal {
  bool can_redraw = false;
  bool has_colour = false;
};

// Standard output or standard error.
struct Stream {
  std::ostream& text;
  Terminal terminal;
};

// Honours TERM=dumb and NO_COLOR.
Terminal terminal_at(int descriptor);

}  // namespace ptxemu::cli
