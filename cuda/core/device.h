// The process's one device, and all the objects that handles refer to. The queue's lock guards it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cuda/core/code/module.h"
#include "cuda/core/context.h"
#include "cuda/core/error.h"
#include "cuda/core/graphs/graph.h"
#include "cuda/core/handles.h"
#include "cuda/core/images/objects.h"
#include "cuda/core/memory/pool.h"
#include "cuda/core/memory/regions.h"
#include "cuda/core/work/engine.h"
#include "cuda/core/work/queue.h"

namespace ptxemu::cuda {

struct Device {
  Queue queue;
  Engine engine{queue};
  Regions regions{engine};

  Handles<Context, CUcontext, CUDA_ERROR_INVALID_CONTEXT> contexts;
  Handles<Stream, CUstream> streams;
  Handles<Event, CUevent> events;
  Handles<Module, CUmodule> modules;
  Handles<Function, CUfunction> functions;
  Handles<Library, CUlibrary> libraries;
  Handles<Kernel, CUkernel> kernels;
  Handles<Pool, CUmemoryPool, CUDA_ERROR_INVALID_VALUE> pools;
  Handles<Graph, CUgraph, CUDA_ERROR_INVALID_VALUE> graphs;
  Handles<Node, CUgraphNode, CUDA_ERROR_INVALID_VALUE> nodes;
  Textures textures;

  Context& primary_context = *contexts.at(contexts.add(std::make_shared<Context>()));
  const CUmemoryPool default_pool = pools.add(std::make_shared<Pool>());
  CUmemoryPool current_pool = default_pool;
  const std::shared_ptr<Pool> graph_pool = std::make_shared<Pool>();
  std::vector<std::shared_ptr<Capture>> captures;  // those under way

  sanitizer::WorkNumber last_work = 0;
  std::uint64_t last_id = 0;
  std::uint64_t next_id() { return ++last_id; }
};

// Makes the device, unless there is one. Loading the library does nothing before this.
void initialize();
// Throws before initialize(), and in a process that was forked after it.
Device& device();

inline void check_ordinal(CUdevice ordinal) { require(ordinal == 0, CUDA_ERROR_INVALID_DEVICE); }

}  // namespace ptxemu::cuda
