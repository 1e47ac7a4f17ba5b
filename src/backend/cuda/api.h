/// The part of the CUDA driver API that plait calls. It is thread-safe.
#pragma once

#include <cstddef>

#include "backend/cuda/call.h"

namespace plait::cuda {

using Card = int;                               // CUdevice
using DevicePointer = unsigned long long;       // CUdeviceptr
using ContextHandle = struct OpaqueContext*;    // CUcontext
using StreamHandle = struct OpaqueStream*;      // CUstream
using EventHandle = struct OpaqueEvent*;        // CUevent
using ModuleHandle = struct OpaqueModule*;      // CUmodule
using FunctionHandle = struct OpaqueFunction*;  // CUfunction

enum class Status {   // CUresult
  success = 0,        // CUDA_SUCCESS
  invalid_value = 1,  // CUDA_ERROR_INVALID_VALUE
  out_of_memory = 2,  // CUDA_ERROR_OUT_OF_MEMORY
  not_found = 500,    // CUDA_ERROR_NOT_FOUND
  not_ready = 600,    // CUDA_ERROR_NOT_READY
};

using Callback = void (*)(StreamHandle, Status, void*);  // CUstreamCallback

enum class CardAttribute {  // CUdevice_attribute
  shared_bytes = 8,         // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK
  most_shared_bytes = 97,   // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
  block_registers = 12,     // CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK
  processors = 16,          // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
  major_version = 75,       // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
  minor_version = 76,       // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
};

enum class FunctionAttribute {  // CUfunction_attribute
  block_threads = 0,            // CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
  static_shared_bytes = 1,      // CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
  dynamic_shared_bytes = 8,     // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
};

enum class PointerAttribute {  // CUpointer_attribute
  ordinal = 9,                 // CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
};

inline constexpr unsigned in_step_with_legacy = 0;  // CU_STREAM_DEFAULT
inline constexpr unsigned without_timing = 2;       // CU_EVENT_DISABLE_TIMING
inline constexpr unsigned until_at_least = 0;       // CU_STREAM_WAIT_VALUE_GEQ
inline constexpr unsigned seen_by_card = 2;         // CU_MEMHOSTALLOC_DEVICEMAP

/// MemoryError if that is what the status means, and otherwise RuntimeError.
[[noreturn]] void raise_failure(const char* symbol, Status status);

struct Api {
  SharedLibrary library = SharedLibrary::open({"libcuda.so.1"});

  Call<Status(unsigned flags)> init{library, "cuInit"};
  Call<Status(int*)> version{library, "cuDriverGetVersion"};
  Call<Status(Status, const char**)> error_name{library, "cuGetErrorName"};
  Call<Status(Status, const char**)> error_text{library, "cuGetErrorString"};

  Call<Status(int*)> card_count{library, "cuDeviceGetCount"};
  Call<Status(Card*, int ordinal)> card{library, "cuDeviceGet"};
  Call<Status(char*, int size, Card)> card_name{library, "cuDeviceGetName"};
  Call<Status(size_t*, Card)> card_memory{library, "cuDeviceTotalMem_v2"};
  Call<Status(int*, CardAttribute, Card)> card_attribute{library, "cuDeviceGetAttribute"};

  Call<Status(ContextHandle*, Card)> retain_primary_context{library, "cuDevicePrimaryCtxRetain"};
  Call<Status(ContextHandle*)> current_context{library, "cuCtxGetCurrent"};
  Call<Status(ContextHandle)> push_context{library, "cuCtxPushCurrent_v2"};
  Call<Status(ContextHandle*)> pop_context{library, "cuCtxPopCurrent_v2"};
  Call<Status()> synchronize_all{library, "cuCtxSynchronize"};

  Call<Status(DevicePointer*, size_t)> allocate{library, "cuMemAlloc_v2"};
  Call<Status(DevicePointer)> free{library, "cuMemFree_v2"};
  Call<Status(void**, size_t, unsigned flags)> allocate_pinned{library, "cuMemHostAlloc"};
  Call<Status(DevicePointer*, void*, unsigned flags)> map_pinned{library,
                                                                 "cuMemHostGetDevicePointer_v2"};
  Call<Status(void*, PointerAttribute, DevicePointer)> pointer_attribute{library,
                                                                         "cuPointerGetAttribute"};
  Call<Status(DevicePointer, const void*, size_t, StreamHandle)> upload{library,
                                                                        "cuMemcpyHtoDAsync_v2"};
  Call<Status(void*, DevicePointer, size_t, StreamHandle)> download{library,
                                                                    "cuMemcpyDtoHAsync_v2"};
  Call<Status(DevicePointer to, DevicePointer from, size_t, StreamHandle)> copy{
      library, "cuMemcpyDtoDAsync_v2"};

  Call<Status(StreamHandle*, unsigned flags)> create_stream{library, "cuStreamCreate"};
  Call<Status(StreamHandle)> synchronize{library, "cuStreamSynchronize"};
  Call<Status(StreamHandle, EventHandle, unsigned flags)> wait_for_event{library,
                                                                         "cuStreamWaitEvent"};
  Call<Status(StreamHandle, DevicePointer, unsigned value, unsigned flags)> wait_for_value{
      library, "cuStreamWaitValue32_v2"};
  Call<Status(StreamHandle, Callback, void*, unsigned flags)> add_callback{library,
                                                                           "cuStreamAddCallback"};

  Call<Status(EventHandle*, unsigned flags)> create_event{library, "cuEventCreate"};
  Call<Status(EventHandle)> destroy_event{library, "cuEventDestroy_v2"};
  Call<Status(EventHandle, StreamHandle)> record_event{library, "cuEventRecord"};
  Call<Status(EventHandle)> query_event{library, "cuEventQuery"};

  Call<Status(ModuleHandle*, const void* image)> load_module{library, "cuModuleLoadData"};
  Call<Status(ModuleHandle)> unload_module{library, "cuModuleUnload"};
  Call<Status(FunctionHandle*, ModuleHandle, const char*)> function{library, "cuModuleGetFunction"};
  Call<Status(int*, FunctionAttribute, FunctionHandle)> function_attribute{library,
                                                                           "cuFuncGetAttribute"};
  Call<Status(FunctionHandle, FunctionAttribute, int)> set_function_attribute{library,
                                                                              "cuFuncSetAttribute"};
  Call<Status(FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
              unsigned shared_bytes, StreamHandle, void** parameters, void** extra)>
      launch{library, "cuLaunchKernel"};

  // These came with CUDA 12.4 and 12.5.
  OptionalCall<Status(FunctionHandle, size_t index, size_t* offset, size_t* size)> parameter{
      library, "cuFuncGetParamInfo"};
  OptionalCall<Status(unsigned*, ModuleHandle)> function_count{library, "cuModuleGetFunctionCount"};
  OptionalCall<Status(FunctionHandle*, unsigned count, ModuleHandle)> functions{
      library, "cuModuleEnumerateFunctions"};
  OptionalCall<Status(const char**, FunctionHandle)> function_name{library, "cuFuncGetName"};
  OptionalCall<Status(ContextHandle, EventHandle)> record_all{library, "cuCtxRecordEvent"};
};

/// Raises RuntimeError if there is no driver, or it is older than CUDA 11.7's.
const Api& api();

int attribute_of(Card card, CardAttribute attribute);

/// Makes a context current for as long as it lives. It puts back what was current before, since
/// that is what other libraries take for this thread's current device.
class Within {
 public:
  explicit Within(ContextHandle context);
  Within(const Within&) = delete;
  Within& operator=(const Within&) = delete;
  ~Within();

 private:
  bool has_pushed_;
};

/// Gives something back to the driver. That fails only after a fault that has been reported, or
/// when the driver has shut down at exit.
template <class Handle>
void release(ContextHandle context, const Call<Status(Handle)>& call, Handle handle) noexcept {
  if (api().push_context.unchecked(context) != Status::success) return;
  call.unchecked(handle);
  api().pop_context.unchecked(&context);
}

}  // namespace plait::cuda
