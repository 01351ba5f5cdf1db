// The start of a file that an output would replace.
#include "support/file_kinds.h"
#include "tests/fuzz/target.h"

namespace ptxemu::fuzz {
namespace {

void read(std::string_view input) {
  if (!support::kind_shown_by(input)) throw support::Error(support::ErrorKind::usage, "it is of no known kind");
}

std::vector<std::string> seeds() {
  return {"\xef\xbb\xbf// a\n/* b */ .version 8.0", R"({"module": "k.ptx"})", "<?xml?><testsuites/>", "launch,sm,warp",
          R"({"complete": true, "fault": null})"};
}

}  // namespace

const Target file_kind{"file_kind", read, seeds};

}  // namespace ptxemu::fuzz
