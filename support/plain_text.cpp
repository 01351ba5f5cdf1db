#include "support/plain_text.h"

#include <algorithm>

namespace ptxemu::support {
namespace {

// Removes all CRs before an LF, however many conversions have put them there. Any other CR becomes a line end.
void unify_line_ends(std::string& text) {
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t at = kept; at < text.size();) {
    const std::size_t past = std::min(text.find_first_not_of('\r', at), text.size());
    if (past == at) text[kept++] = text[at++];
    if (text[past] == '\n') at = std::max(at, past);
    for (; at < past; ++at) text[kept++] = '\n';
  }
  text.resize(kept);
}

}  // namespace

void make_plain(Source& source, ErrorKind kind) {
  std::string& text = source.text;
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw Error(source.diagnose(kind, {}, "this file is in UTF-16, not UTF-8",
                                "Windows PowerShell's > saves text so; use Set-Content -Encoding utf8, or convert it "
                                "with iconv -f utf-16 -t utf-8"));
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  // NVRTC's output ends with a NUL.
  const std::size_t content = text.find_last_not_of(std::string_view("\0 \t\r\n", 5)) + 1;
  text.resize(std::min(text.find('\0', content), text.size()));
  unify_line_ends(text);
}

}  // namespace ptxemu::support
