#include "backend/gpu/dialect.h"

namespace plait::gpu {
namespace {

constexpr std::string_view cuda_names = R"(#define IS_CUDA 1
#define KERNEL extern "C" __global__ void plait_kernel
#define KERNEL_OF(threads) extern "C" __global__ void __launch_bounds__(threads) plait_kernel
#define FUNCTION static __device__ inline
#define GLOBAL
#define SHARED __shared__
#define IN_SHARED
#define CONSTANT static __device__ const
#define THREAD_X threadIdx.x
#define THREAD_Y threadIdx.y
#define THREAD_Z threadIdx.z
#define THREADS_X blockDim.x
#define THREADS_Y blockDim.y
#define THREADS_Z blockDim.z
#define BLOCK_X blockIdx.x
#define BLOCK_Y blockIdx.y
#define BLOCK_Z blockIdx.z
#define BLOCKS_X gridDim.x
#define BLOCKS_Y gridDim.y
#define BLOCKS_Z gridDim.z
#define BARRIER() __syncthreads()
#define HIGH_HALF_32(a, b) __umulhi(a, b)
#define HIGH_HALF_64(a, b) __umul64hi(a, b)
#define SHUFFLE_XOR(word, distance) __shfl_xor_sync(0xffffffffu, word, distance)
)";

constexpr std::string_view opencl_names = R"(#define IS_CUDA 0
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF
#define KERNEL __kernel void plait_kernel
#define KERNEL_OF(threads) \
  __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void plait_kernel
#define FUNCTION static inline
#define GLOBAL __global
#define SHARED __local
#define IN_SHARED __local
#define CONSTANT __constant
#define THREAD_X ((uint)get_local_id(0))
#define THREAD_Y ((uint)get_local_id(1))
#define THREAD_Z ((uint)get_local_id(2))
#define THREADS_X ((uint)get_local_size(0))
#define THREADS_Y ((uint)get_local_size(1))
#define THREADS_Z ((uint)get_local_size(2))
#define BLOCK_X ((uint)get_group_id(0))
#define BLOCK_Y ((uint)get_group_id(1))
#define BLOCK_Z ((uint)get_group_id(2))
#define BLOCKS_X ((uint)get_num_groups(0))
#define BLOCKS_Y ((uint)get_num_groups(1))
#define BLOCKS_Z ((uint)get_num_groups(2))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define HIGH_HALF_32(a, b) mul_hi(a, b)
#define HIGH_HALF_64(a, b) mul_hi(a, b)
)";

constexpr std::string_view common_names = R"(#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
typedef uint8_t Bits8;
typedef uint16_t Bits16;
typedef uint32_t Bits32;
typedef uint2 Bits64;
typedef uint4 Bits128;
)";

}  // namespace

std::string_view prelude(Dialect dialect) {
  static const std::string cuda = concat(cuda_names, common_names);
  static const std::string opencl = concat(opencl_names, common_names);
  return dialect == Dialect::cuda ? cuda : opencl;
}

}  // namespace plait::gpu
