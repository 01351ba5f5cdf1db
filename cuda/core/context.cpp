#include "cuda/core/context.h"

#include <algorithm>
#include <utility>

#include "cuda/core/device.h"
#include "cuda/default_stream.h"

namespace ptxemu::cuda {
namespace {

// The stack is a list with no destructor, since programs call CUDA after thread-local objects have been destroyed.
struct StackEntry {
  Context* context;
  StackEntry* below;
};
thread_local StackEntry top = {};

thread_local bool default_is_per_thread = false;

}  // namespace

void Context::activate() {
  if (is_active()) return;
  id_ = device().next_id();
  legacy_stream_ = std::make_shared<Stream>(*this, Stream::Kind::legacy);
}

void Context::deactivate() {
  drain();
  Device& gpu = device();
  abandon_captures(*this);
  for (const auto& module : gpu.modules.all()) {
    if (&module->context() == this) module->unload();
  }
  for (const auto& stream : gpu.streams.all()) {
    if (&stream->context() == this) gpu.streams.remove(stream.get());
  }
  for (const auto& event : gpu.events.all()) {
    if (event->context == this) gpu.events.remove(event.get());
  }
  gpu.textures.forget_all_of(*this);
  gpu.regions.release_all_of(*this);
  const std::uint64_t still_retained = users;
  *this = {};
  users = still_retained;
  if (std::ranges::none_of(gpu.contexts.all(), &Context::is_active)) gpu.engine.reset();
}

const std::shared_ptr<Stream>& Context::per_thread_stream() {
  std::shared_ptr<Stream>& stream = per_thread_streams_[std::this_thread::get_id()];
  if (!stream) stream = std::make_shared<Stream>(*this, Stream::Kind::blocking);
  return stream;
}

const std::vector<std::shared_ptr<Stream>>& Context::busy_streams() {
  std::erase_if(busy_streams_, [](const auto& stream) { return is_finished(stream->last_task()); });
  return busy_streams_;
}

void Context::note_busy(std::shared_ptr<Stream> stream) {
  if (std::ranges::count(busy_streams_, stream) == 0) busy_streams_.push_back(std::move(stream));
}

void Context::record_fault(CUresult code) {
  if (fault_ != CUDA_SUCCESS || code == CUDA_SUCCESS) return;
  fault_ = code;
  faulted_at_ = std::chrono::steady_clock::now();
}

void Context::reveal_fault() {
  device().engine.flush_output();
  fault_is_revealed_ = fault_ != CUDA_SUCCESS;
  check_usable();
}

void Context::check_usable() const {
  if (fault_ == CUDA_SUCCESS) return;
  // Long enough that a program which goes straight on to wait hears of the fault there, as it would on a GPU.
  constexpr std::chrono::milliseconds delay(500);
  require(!fault_is_revealed_ && std::chrono::steady_clock::now() - faulted_at_ < delay, fault_);
}

void Context::wait(const TaskRef& task) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): another thread may replace the caller's meanwhile
  const TaskRef awaited = task;
  device().queue.wait(awaited);
  if (awaited) device().engine.note_awaited(awaited->clock);
  reveal_fault();
}

void Context::drain() {
  std::vector<TaskRef> tasks;
  for (const std::shared_ptr<Stream>& stream : busy_streams()) tasks.push_back(stream->last_task());
  const WorkClock all = submitted.in_any_stream;
  for (const TaskRef& task : tasks) device().queue.wait(task);
  device().engine.note_awaited(all);
  device().engine.flush_output();
}

void Context::synchronize() {
  drain();
  reveal_fault();
}

void push_context(Context& context) { top = {&context, top.context == nullptr ? nullptr : new StackEntry(top)}; }

Context* pop_context() {
  const std::unique_ptr<StackEntry> below(top.below);
  return std::exchange(top, below ? *below : StackEntry{}).context;
}

Context* top_context() { return top.context; }

Context& active_context() {
  require(top.context != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  require(top.context->is_active(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *top.context;
}

Context& current_context() {
  active_context().check_usable();
  return *top.context;
}

std::shared_ptr<Stream> stream_of(CUstream handle) {
  if (handle == nullptr) handle = default_is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (handle == CU_STREAM_LEGACY) return current_context().legacy_stream();
  if (handle == CU_STREAM_PER_THREAD) return current_context().per_thread_stream();
  std::shared_ptr<Stream> stream = device().streams.at(handle);
  stream->context().check_usable();
  return stream;
}

}  // namespace ptxemu::cuda

bool ptxemu_default_to_per_thread_stream(bool per_thread) {
  return std::exchange(ptxemu::cuda::default_is_per_thread, per_thread);
}
