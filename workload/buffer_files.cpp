#include "workload/buffer_files.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "support/progress.h"
#include "workload/workload.h"

namespace ptxemu::workload {

BufferFiles::BufferFiles(std::optional<support::Path> directory, const Workload& workload,
                         std::span<const support::Path> inputs)
    : directory_(std::move(directory)) {
  if (!directory_) return;
  support::make_directory(*directory_);
  for (const Buffer& buffer : workload.buffers) support::refuse_to_overwrite(path_of(buffer.name), inputs);
}

void BufferFiles::save(const Execution& execution, std::span<const NamedArray> arrays) const {
  if (!directory_ || execution.fault) return;
  support::Activity saving("saving", "buffers", std::ranges::count_if(arrays, &NamedArray::is_buffer));
  std::deque<support::OutputFile> files;
  std::vector<support::OutputFile*> written;
  for (const NamedArray& buffer : arrays) {
    if (!buffer.is_buffer()) continue;
    const std::span<const std::byte> bytes = buffer.contents.bytes;
    support::OutputFile& file = files.emplace_back(path_of(buffer.name), std::span<const support::Path>{});
    file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    file.close();
    written.push_back(&file);
    saving.advance();
  }
  support::OutputFile::commit_together(written);
}

}  // namespace ptxemu::workload
