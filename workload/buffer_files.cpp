#include "workload/buffer_files.h"

#include <deque>
#include <utility>
#include <vector>

#include "support/progress.h"

namespace ptxemu::workload {

BufferFiles::BufferFiles(std::optional<support::Path> directory, const Workload& workload,
                         std::span<const support::Path> inputs)
    : directory_(std::move(directory)) {
  if (!directory_) return;
  support::make_directory(*directory_);
  for (const Buffer& buffer : workload.buffers) support::refuse_to_overwrite(path_of(buffer), inputs);
}

void BufferFiles::save(const Device& device) const {
  if (!directory_ || device.execution().fault) return;
  const std::vector<Buffer>& buffers = device.workload().buffers;
  support::Activity saving("saving", "buffers", buffers.size());
  std::deque<support::OutputFile> files;
  std::vector<support::OutputFile*> written;
  for (const Buffer& buffer : buffers) {
    const std::span<const std::byte> bytes = device.buffer(buffer.name);
    support::OutputFile& file = files.emplace_back(path_of(buffer), std::span<const support::Path>{});
    file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    file.close();
    written.push_back(&file);
    saving.advance();
  }
  support::OutputFile::commit_together(written);
}

}  // namespace ptxemu::workload
