// The device's attributes.
#pragma once

#include "cuda/core/toolkit.h"
#include "isa/architecture.h"

namespace ptxemu::cuda {

// On a GPU, a lower number is a higher priority.
inline constexpr int least_stream_priority = 0;
inline constexpr int greatest_stream_priority = -5;
inline constexpr unsigned pitch_alignment = 512;

inline bool has_clusters(const isa::Architecture& gpu) { return gpu.sm >= 90; }
int device_attribute(const isa::Architecture& gpu, CUdevice_attribute attribute);

}  // namespace ptxemu::cuda
