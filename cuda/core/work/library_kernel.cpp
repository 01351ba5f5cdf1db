#include "cuda/core/work/library_kernel.h"

#include <fmt/core.h>

#include <algorithm>

#include "cuda/core/device.h"
#include "support/floating_point.h"

namespace ptxemu::cuda {
namespace {

sanitizer::ByteSet set_of(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::start);
  sanitizer::ByteSet bytes;
  std::uint64_t covered = 0;
  for (const ByteRange& range : ranges) {
    const std::uint64_t start = std::max(range.start, covered);
    if (start < range.end) bytes.add_range(start, range.end - start);
    covered = std::max(covered, range.end);
  }
  return bytes;
}

}  // namespace

void LibraryKernel::run(Context& context, const std::optional<WorkStamp>& stamp) const try {
  const support::DefaultFloatingPoint environment;
  if (!stamp) return body(nullptr);
  TouchedBytes touched;
  body(&touched);
  sanitizer::StreamWork work{.stamp = *stamp, .name = name};
  work.use[sanitizer::Use::read] = set_of(std::move(touched.read));
  work.use[sanitizer::Use::write] = set_of(touched.written);
  device().engine.when_idle([written = std::move(touched.written)](hosting::HostedGpu& gpu) {
    for (const ByteRange& range : written) gpu.note_written(range.start, range.end - range.start);
  });
  device().engine.check_work(std::move(work));
} catch (const support::Error& error) {
  const support::Diagnostic& fault = error.diagnostic();
  device().engine.report_fault({fault.kind, fmt::format("{}: {}", name, fault.message), fault.hint});
  context.record_fault(code_of_fault(fault.kind));
} catch (const std::bad_alloc&) {
  device().engine.report_fault({.message = fmt::format("{}: the host is out of memory", name)});
  context.record_fault(CUDA_ERROR_LAUNCH_FAILED);
}

}  // namespace ptxemu::cuda
