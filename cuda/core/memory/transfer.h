// Copies and fills. They hold addresses, which are checked when they are made and looked up again when they run.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "cuda/core/toolkit.h"
#include "sanitizer/streams/memory_use.h"

namespace ptxemu::cuda {

// Every copy is represented as a three-dimensional one.
class Copy {
 public:
  explicit Copy(const CUDA_MEMCPY3D& parameters);
  static Copy linear(CUmemorytype to_type, CUdeviceptr to, CUmemorytype from_type, CUdeviceptr from, std::size_t size);

  const CUDA_MEMCPY3D& parameters() const { return parameters_; }
  bool reads_pageable_memory() const { return reads_pageable_; }
  bool writes_pageable_memory() const { return writes_pageable_; }
  bool stays_on_device() const { return reads_device_ && writes_device_; }
  bool has_direction_of(const Copy& other) const {
    return reads_device_ == other.reads_device_ && writes_device_ == other.writes_device_;
  }
  bool is_empty() const;
  sanitizer::MemoryUse memory_use() const;

  // Reads the source now, so that the program may change it before the copy runs.
  void stage();
  void run() const;

 private:
  CUDA_MEMCPY3D parameters_;
  bool reads_pageable_ = false;
  bool writes_pageable_ = false;
  bool reads_device_ = false;
  bool writes_device_ = false;
  std::shared_ptr<std::vector<std::byte>> staged_;
};

class Fill {
 public:
  explicit Fill(const CUDA_MEMSET_NODE_PARAMS& parameters);

  const CUDA_MEMSET_NODE_PARAMS& parameters() const { return parameters_; }
  bool stays_on_device() const;
  bool is_empty() const;
  sanitizer::MemoryUse memory_use() const;
  void run() const;

 private:
  CUDA_MEMSET_NODE_PARAMS parameters_;
};

}  // namespace ptxemu::cuda
