// The calls about streams and events.
#include <algorithm>
#include <chrono>

#include "cuda/core/attributes.h"
#include "cuda/driver/call.h"

using namespace ptxemu::cuda;

namespace {

void check_stream_attribute(CUstreamAttrID id) {
  require(id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW || id == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY ||
          id == CU_LAUNCH_ATTRIBUTE_PRIORITY || id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP ||
          id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN);
}

// Finds an event, and throws unless it can be waited for or queried.
std::shared_ptr<Event> settled_event(CUevent handle) {
  std::shared_ptr<Event> event = device().events.at(handle);
  event->context->check_usable();
  event->check_not_captured();
  return event;
}

// A capture forbids asking about work outside it, too.
std::shared_ptr<Stream> stream_to_await(CUstream handle) {
  std::shared_ptr<Stream> stream = stream_of(handle);
  stream->check_not_capturing();
  check_safe_during_capture();
  return stream;
}

std::shared_ptr<Stream> uncaptured_stream(CUstream handle) {
  std::shared_ptr<Stream> stream = stream_of(handle);
  if (stream->captured.capture) stream->check_not_capturing();
  return stream;
}

WriteValue word_at(CUdeviceptr address, std::uint32_t size, std::uint64_t value) {
  require(address % size == 0 && device().regions.host_bytes(address, size) != nullptr);
  return {address, size, value};
}

CUresult write_value(CUstream stream, CUdeviceptr address, std::uint32_t size, std::uint64_t value, unsigned flags) {
  return call([&] {
    check_flags(flags, CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
    stream_of(stream)->submit(word_at(address, size, value));
  });
}

CUresult await_value(CUstream stream, CUdeviceptr address, std::uint32_t size, std::uint64_t value, unsigned flags) {
  return call([&] {
    require((flags & CU_STREAM_WAIT_VALUE_FLUSH) == 0, CUDA_ERROR_NOT_SUPPORTED);
    require(flags <= CU_STREAM_WAIT_VALUE_NOR);
    stream_of(stream)->submit(AwaitValue{word_at(address, size, value), static_cast<CUstreamWaitValue_flags>(flags)});
  });
}

}  // namespace

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return answer(stream, [&] {
    check_flags(flags, CU_STREAM_NON_BLOCKING);
    const auto kind = flags == CU_STREAM_NON_BLOCKING ? Stream::Kind::non_blocking : Stream::Kind::blocking;
    priority = std::clamp(priority, greatest_stream_priority, least_stream_priority);
    return device().streams.add(std::make_shared<Stream>(current_context(), kind, priority));
  });
}
CUresult cuStreamCreate(CUstream* stream, unsigned flags) { return cuStreamCreateWithPriority(stream, flags, 0); }

CUresult cuStreamDestroy_v2(CUstream handle) {
  return call([&] {
    const std::shared_ptr<Stream> stream = device().streams.at(handle);
    stream->context().check_usable();
    abandon_capture_begun_by(*stream);
    device().streams.remove(stream.get());
  });
}
CUresult cuStreamDestroy(CUstream stream) { return cuStreamDestroy_v2(stream); }

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return answer(priority, [&] { return stream_of(stream)->attributes[CU_LAUNCH_ATTRIBUTE_PRIORITY].priority; });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return answer(flags, [&] {
    return uncaptured_stream(stream)->kind() == Stream::Kind::non_blocking ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
  });
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return answer(id, [&] { return uncaptured_stream(stream)->id(); });
}

CUresult cuStreamGetDevice(CUstream stream, CUdevice* ordinal) {
  return answer(ordinal, [&] {
    stream_of(stream);
    return 0;
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return answer(context, [&] { return stream_of(stream)->context().handle(); });
}
CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green_context) {
  offer(green_context, nullptr);
  return cuStreamGetCtx(stream, context);
}

CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID id, CUstreamAttrValue* value) {
  return answer(value, [&] {
    check_stream_attribute(id);
    return stream_of(stream)->attributes[id];
  });
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID id, const CUstreamAttrValue* value) {
  return call([&] {
    check_stream_attribute(id);
    stream_of(stream)->attributes[id] = at(value);
  });
}

CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  return call([&] { stream_of(to)->attributes = stream_of(from)->attributes; });
}

CUresult cuStreamQuery(CUstream stream) {
  return call([&] { require(stream_to_await(stream)->is_idle(), CUDA_ERROR_NOT_READY); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call([&] { stream_to_await(stream)->synchronize(); });
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
  return call([&] {
    check_flags(flags, CU_EVENT_WAIT_EXTERNAL);
    const std::shared_ptr<Stream> stream = stream_of(handle);
    if (flags == CU_EVENT_WAIT_DEFAULT) return stream->await(device().events.at(event));
    require(stream->captured.capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    stream->submit(AwaitEvent{device().events.at(event)});
  });
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback function, void* data, unsigned flags) {
  return call([&] {
    require(function != nullptr && flags == 0);
    const std::shared_ptr<Stream> stream = stream_of(handle);
    stream->check_not_capturing();
    stream->submit(Callback{function, handle, data});
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return call([&] { stream_of(stream)->submit(HostCall{&at(function), data}); });
}

CUresult cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return write_value(stream, address, sizeof value, value, flags);
}
CUresult cuStreamWriteValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  return write_value(stream, address, sizeof value, value, flags);
}
CUresult cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return await_value(stream, address, sizeof value, value, flags);
}
CUresult cuStreamWaitValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  return await_value(stream, address, sizeof value, value, flags);
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return answer(event, [&] {
    check_flags(flags, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS);
    require((flags & CU_EVENT_INTERPROCESS) == 0 || (flags & CU_EVENT_DISABLE_TIMING) != 0);
    return device().events.add(std::make_shared<Event>(Event{.context = &current_context(), .flags = flags}));
  });
}

CUresult cuEventDestroy_v2(CUevent handle) {
  return call([&] {
    const std::shared_ptr<Event> event = device().events.at(handle);
    event->context->check_usable();
    device().events.remove(event.get());
  });
}
CUresult cuEventDestroy(CUevent event) { return cuEventDestroy_v2(event); }

CUresult cuEventRecordWithFlags(CUevent event, CUstream handle, unsigned flags) {
  return call([&] {
    check_flags(flags, CU_EVENT_RECORD_EXTERNAL);
    const std::shared_ptr<Stream> stream = stream_of(handle);
    if (flags == CU_EVENT_RECORD_DEFAULT) return stream->record(device().events.at(event));
    require(stream->captured.capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    stream->submit(RecordEvent{device().events.at(event)});
  });
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return cuEventRecordWithFlags(event, stream, CU_EVENT_RECORD_DEFAULT);
}

CUresult cuEventQuery(CUevent handle) {
  return call([&] {
    const std::shared_ptr<Event> event = settled_event(handle);
    check_safe_during_capture();
    event->context->reveal_fault();
    require(is_finished(event->task), CUDA_ERROR_NOT_READY);
    event->context->wait(event->task);
  });
}

CUresult cuEventSynchronize(CUevent handle) {
  return call([&] {
    const std::shared_ptr<Event> event = settled_event(handle);
    check_safe_during_capture();
    event->context->wait(event->task);
  });
}

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start_handle, CUevent end_handle) {
  return answer(milliseconds, [&] {
    const std::shared_ptr<Event> start = settled_event(start_handle);
    const std::shared_ptr<Event> end = settled_event(end_handle);
    require(start->task && end->task && ((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING) == 0,
            CUDA_ERROR_INVALID_HANDLE);
    require(is_finished(start->task) && is_finished(end->task), CUDA_ERROR_NOT_READY);
    for (const TaskRef& task : {start->task, end->task}) device().engine.note_awaited(task->clock);
    return std::chrono::duration<float, std::milli>(*end->task->finished - *start->task->finished).count();
  });
}
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime_v2(milliseconds, start, end);
}
