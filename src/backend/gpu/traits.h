/// What the code generator needs to know about a GPU.
#pragma once

#include <cstdint>

namespace plait::gpu {

enum class Dialect : uint8_t { cuda, opencl };

struct Traits {
  Dialect dialect;
  int processors;           ///< Multiprocessors, or compute units.
  int max_block_threads;    ///< That any generated kernel can be launched with.
  int64_t shared_bytes;     ///< For one block, declared statically.
  int max_parameter_bytes;  ///< For all of a kernel's parameters.
  bool has_float64;
  bool is_cpu = false;        ///< Its work takes the host's own cores and memory.
  int pointer_alignment = 1;  ///< A kernel's pointer can be a multiple of this into its buffer.
};

}  // namespace plait::gpu
