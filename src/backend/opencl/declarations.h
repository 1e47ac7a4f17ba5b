/// The part of OpenCL 1.2 that plait uses, declared here so that it builds without the headers.
/// Each constant has its name in CL/cl.h, less "CL_" and in lower case, and a test compares the
/// two.
#pragma once

#include <cstddef>
#include <cstdint>

// Khronos's own tags, so that the types are the same as in its headers.
struct _cl_platform_id;
struct _cl_device_id;
struct _cl_context;
struct _cl_command_queue;
struct _cl_mem;
struct _cl_program;
struct _cl_kernel;
struct _cl_event;

namespace plait::opencl::cl {

using Platform = _cl_platform_id*;
using Device = _cl_device_id*;
using Context = _cl_context*;
using Queue = _cl_command_queue*;
using Memory = _cl_mem*;
using Program = _cl_program*;
using Kernel = _cl_kernel*;
using Event = _cl_event*;

using Status = int32_t;
using Count = uint32_t;
using Bool = uint32_t;
using Name = uint32_t;  ///< Of something to ask for.
using Flags = uint64_t;

inline constexpr Status success = 0;
inline constexpr Status device_not_found = -1;
inline constexpr Status mem_object_allocation_failure = -4;
inline constexpr Status out_of_resources = -5;
inline constexpr Status out_of_host_memory = -6;
inline constexpr Status build_program_failure = -11;
inline constexpr Status invalid_build_options = -43;
inline constexpr Status invalid_kernel_name = -46;
inline constexpr Status invalid_work_group_size = -54;
inline constexpr Status invalid_work_item_size = -55;
inline constexpr Status invalid_buffer_size = -61;
inline constexpr Status invalid_global_work_size = -63;
inline constexpr Status platform_not_found_khr = -1001;

inline constexpr Status complete = 0;

inline constexpr Name platform_version = 0x0901;

inline constexpr Name device_type = 0x1000;
inline constexpr Name device_max_compute_units = 0x1002;
inline constexpr Name device_max_work_group_size = 0x1004;
inline constexpr Name device_max_work_item_sizes = 0x1005;
inline constexpr Name device_max_mem_alloc_size = 0x1010;
inline constexpr Name device_max_parameter_size = 0x1017;
inline constexpr Name device_mem_base_addr_align = 0x1019;
inline constexpr Name device_single_fp_config = 0x101B;
inline constexpr Name device_global_mem_size = 0x101F;
inline constexpr Name device_local_mem_size = 0x1023;
inline constexpr Name device_endian_little = 0x1026;
inline constexpr Name device_available = 0x1027;
inline constexpr Name device_compiler_available = 0x1028;
inline constexpr Name device_name = 0x102B;
inline constexpr Name driver_version = 0x102D;
inline constexpr Name device_version = 0x102F;
inline constexpr Name device_extensions = 0x1030;

inline constexpr Name context_platform = 0x1084;
inline constexpr Name program_binary_sizes = 0x1165;
inline constexpr Name program_binaries = 0x1166;
inline constexpr Name program_kernel_names = 0x1168;
inline constexpr Name program_build_log = 0x1183;
inline constexpr Name kernel_work_group_size = 0x11B0;
inline constexpr Name kernel_local_mem_size = 0x11B2;
inline constexpr Name event_command_execution_status = 0x11D3;
inline constexpr Name buffer_create_type_region = 0x1220;

inline constexpr Flags device_type_cpu = 1 << 1;
inline constexpr Flags device_type_gpu = 1 << 2;
inline constexpr Flags device_type_all = 0xFFFFFFFF;
inline constexpr Flags fp_correctly_rounded_divide_sqrt = 1 << 7;
inline constexpr Flags mem_read_write = 1 << 0;
inline constexpr Flags mem_alloc_host_ptr = 1 << 4;

struct BufferRegion {
  size_t origin;
  size_t size;
};

}  // namespace plait::opencl::cl
