#include "harness/execution/buffer_files.h"

#include <deque>
#include <utility>
#include <vector>

#include "harness/progress.h"

namespace ptxemu::harness {

BufferFiles::BufferFiles(std::optional<Path> directory, const Workload& workload, std::span<const Path> inputs)
    : directory_(std::move(directory)) {
  if (!directory_) return;
  make_directory(*directory_);
  for (const Buffer& buffer : workload.buffers) refuse_to_overwrite(path_of(buffer), inputs);
}

void BufferFiles::save(const Device& device) const {
  if (!directory_ || device.execution().fault) return;
  const std::vector<Buffer>& buffers = device.workload().buffers;
  Activity saving("saving", "buffers", buffers.size());
  std::deque<OutputFile> files;
  std::vector<OutputFile*> written;
  for (const Buffer& buffer : buffers) {
    const std::span<const std::byte> bytes = device.buffer(buffer.name);
    OutputFile& file = files.emplace_back(path_of(buffer), std::span<const Path>{});
    file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    file.close();
    written.push_back(&file);
    saving.advance();
  }
  OutputFile::commit_together(written);
}

}  // namespace ptxemu::harness
