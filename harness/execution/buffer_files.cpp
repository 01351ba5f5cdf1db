#include "harness/execution/buffer_files.h"

namespace ptxemu::harness {

BufferFiles::BufferFiles(std::optional<Path> directory, const Workload& workload) : directory_(std::move(directory)) {
  if (!directory_) return;
  make_directory(*directory_);
  for (const Buffer& buffer : workload.buffers) refuse_to_overwrite(path_of(buffer), workload.inputs);
}

void BufferFiles::save(const Device& device) const {
  if (!directory_ || device.execution().fault) return;
  for (const Buffer& buffer : device.workload().buffers) {
    const std::span<const std::byte> bytes = device.buffer(buffer.name);
    OutputFile file(path_of(buffer), device.workload().inputs);
    file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    file.commit();
  }
}

}  // namespace ptxemu::harness
