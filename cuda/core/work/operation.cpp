#include "cuda/core/work/operation.h"

#include <atomic>
#include <chrono>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "cuda/core/device.h"
#include "cuda/core/graphs/conditional.h"

namespace ptxemu::cuda {
namespace {

thread_local bool in_callback = false;

template <class Function>
void call_program(Function function) {
  device().engine.flush_output();
  const Queue::Unlocked unlocked(device().queue);
  in_callback = true;
  function();
  in_callback = false;
}

// A callback may tell any of the program's threads that the work before it is done.
void note_reached(const std::optional<WorkStamp>& stamp) {
  if (stamp) device().engine.note_awaited(stamp->after);
}

// A fault ends all of a context's work.
template <class Action>
std::function<void()> unless_faulted(Context& context, Action action) {
  return [&context, action = std::move(action)]() mutable {
    if (context.fault() != CUDA_SUCCESS) return;
    try {
      action();
    } catch (const Error&) {
      device().engine.report_fault({support::ErrorKind::out_of_bounds,
                                    "work in a stream uses memory or a module that is gone by the time it runs"});
      context.record_fault(CUDA_ERROR_ILLEGAL_ADDRESS);
    }
  };
}

template <class Word>
std::atomic_ref<Word> word_at(CUdeviceptr address) {
  return std::atomic_ref(at(reinterpret_cast<Word*>(device().regions.host_bytes(address, sizeof(Word)))));
}

template <class Word>
bool is_met(const AwaitValue& wait) {
  const Word word = word_at<Word>(wait.address).load();
  const auto value = static_cast<Word>(wait.value);
  switch (wait.relation) {
    case CU_STREAM_WAIT_VALUE_GEQ: return static_cast<std::make_signed_t<Word>>(word - value) >= 0;
    case CU_STREAM_WAIT_VALUE_AND: return (word & value) != 0;
    case CU_STREAM_WAIT_VALUE_NOR: return static_cast<Word>(~(word | value)) != 0;
    default: return word == value;
  }
}

// A fault may have ended the work that was to write the value.
void await(const AwaitValue& wait, const Context& context) {
  while (context.fault() == CUDA_SUCCESS) {
    if (wait.size == 4 ? is_met<std::uint32_t>(wait) : is_met<std::uint64_t>(wait)) return;
    const Queue::Unlocked unlocked(device().queue);
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

void write(const WriteValue& word) {
  if (word.size == 4) {
    word_at<std::uint32_t>(word.address) = static_cast<std::uint32_t>(word.value);
  } else {
    word_at<std::uint64_t>(word.address) = word.value;
  }
  device().engine.when_idle([word](hosting::HostedGpu& gpu) { gpu.note_written(word.address, word.size); });
}

void check_free(const WorkStamp& stamp, CUdeviceptr address, std::uint64_t size) {
  sanitizer::StreamWork work{.stamp = stamp, .name = "cudaFreeAsync"};
  work.use[sanitizer::Use::write].add_range(address, size);
  device().engine.check_work(std::move(work));
}

// The nodes still run one after another, but only their edges order them in the timeline.
void perform_in_branches(const Graph& graph, Stream& stream) {
  const TimelinePosition start = stream.position;
  TimelinePosition end = start;
  // A node continues the chain of a dependency if no other has, and else begins its own.
  std::unordered_map<const Node*, TimelinePosition> after;
  std::unordered_set<const Node*> continued;
  for (const std::shared_ptr<Node>& node : graph.in_order()) {
    stream.position = start;
    if (!after.empty()) stream.position.chain = node->id;
    bool has_chain = false;
    for (const Edge& edge : node->dependencies) {
      stream.position.clock.join(after[edge.from].clock);
      if (has_chain || !continued.insert(edge.from).second) continue;
      stream.position.chain = after[edge.from].chain;
      has_chain = true;
    }
    if (node->enabled) perform(node->operation, stream);
    after[node.get()] = stream.position;
    end.clock.join(stream.position.clock);
  }
  stream.position = end;
  stream.enqueue({});
}

class Performer {
 public:
  explicit Performer(Stream& stream) : stream_(stream), context_(stream.context()) {}

  void operator()(NoOperation) const {}
  void operator()(KernelLaunch& kernel) const {
    require(kernel.function->is_loaded(), CUDA_ERROR_INVALID_HANDLE);
    const bool may_wait = kernel.function->may_wait();
    kernel.launch.stamp = stream_.stamp();
    auto run = [&context = context_, kernel = std::move(kernel)]() mutable {
      context.record_fault(device().engine.run(kernel.function->hosted(), std::move(kernel.launch)));
    };
    stream_.enqueue({.run = unless_faulted(context_, std::move(run)), .is_kernel = true, .may_wait = may_wait});
  }
  void operator()(LibraryKernel& kernel) const {
    enqueue([&context = context_, kernel = std::move(kernel), stamp = stream_.stamp()] { kernel.run(context, stamp); });
  }
  void operator()(const Copy& copy) const { enqueue_transfer(copy, "a copy"); }
  void operator()(const Fill& fill) const { enqueue_transfer(fill, "a fill"); }
  void operator()(const WriteValue& word) const {
    enqueue([word] { write(word); });
  }
  void operator()(const AwaitValue& wait) const {
    const auto run = [&context = context_, wait] {
      await(wait, context);
      // Any work so far may have written the value.
      device().engine.when_idle([](hosting::HostedGpu& gpu) { gpu.note_all_awaited(); });
    };
    stream_.enqueue({.run = unless_faulted(context_, run), .may_wait = true});
  }

  void operator()(const HostCall& call) const {
    const auto run = [call, stamp = stream_.stamp()] {
      note_reached(stamp);
      call_program([&] { call.function(call.data); });
    };
    stream_.enqueue({.run = unless_faulted(context_, run), .may_wait = true});
  }
  void operator()(const Callback& callback) const {
    const auto run = [&context = context_, callback, stamp = stream_.stamp()] {
      note_reached(stamp);
      call_program([&, status = context.fault()] { callback.function(callback.stream, status, callback.data); });
    };
    stream_.enqueue({.run = run, .may_wait = true});
  }

  void operator()(const RecordEvent& record) const { record.event->record(stream_.enqueue({})); }
  void operator()(const AwaitEvent& wait) const { stream_.enqueue({}, wait.event->task); }

  void operator()(const ChildGraph& child) const {
    if (device().engine.checks_streams()) return perform_in_branches(*child.graph, stream_);
    for (const std::shared_ptr<Node>& node : child.graph->in_order()) {
      if (node->enabled) perform(node->operation, stream_);
    }
  }

  void operator()(const Conditional& conditional) const {
    // The task takes a copy, since the graph may be updated before it runs.
    auto run = [&context = context_, copy = deep_copy(conditional), stamp = stream_.stamp()] {
      run_bodies(std::get<Conditional>(copy), context, stamp);
    };
    stream_.enqueue({.run = unless_faulted(context_, std::move(run)), .may_wait = true});
  }

  void operator()(const Allocate& allocation) const { allocation.lease->lend(); }
  void operator()(const Free& free) const {
    std::shared_ptr<Lease> lease = Lease::take_back(free.address);
    if (lease) {
      stream_.enqueue({.run = [lease = std::move(lease), stamp = stream_.stamp()]() mutable {
        if (stamp) check_free(*stamp, lease->address(), lease->size());
        lease.reset();
      }});
      return;
    }
    const std::shared_ptr<Region> region = device().regions.starting_at(free.address);
    require(region && region->kind == RegionKind::device);
    stream_.enqueue({.run = [free, size = region->allocation.size, stamp = stream_.stamp()] {
      if (stamp) check_free(*stamp, free.address, size);
      device().regions.release(free.address);
    }});
  }

 private:
  template <class Action>
  void enqueue(Action action) const {
    stream_.enqueue({.run = unless_faulted(context_, std::move(action))});
  }

  template <class Transfer>
  void enqueue_transfer(const Transfer& transfer, const char* name) const {
    enqueue([transfer, name, stamp = stream_.stamp()] {
      transfer.run();
      if (stamp) device().engine.check_work({.stamp = *stamp, .name = name, .use = transfer.memory_use()});
    });
  }

  Stream& stream_;
  Context& context_;
};

}  // namespace

bool is_empty_transfer(const Operation& operation) {
  const auto* copy = std::get_if<Copy>(&operation);
  const auto* fill = std::get_if<Fill>(&operation);
  return (copy != nullptr && copy->is_empty()) || (fill != nullptr && fill->is_empty());
}

void perform(Operation operation, Stream& stream) { std::visit(Performer(stream), operation); }

void call_later(HostCall call) {
  Queue& queue = device().queue;
  queue.start(queue.add({.run = [call] { call_program([&] { call.function(call.data); }); }, .may_wait = true}, {}));
}

bool is_in_callback() { return in_callback; }

}  // namespace ptxemu::cuda
