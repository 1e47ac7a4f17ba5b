/// The CUDA driver API, for two cards. cuda.h gives each function its exported name and prototype.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "card.h"

using namespace emulator;

struct CUevent_st {
  Card* card;
  Points points;
};

struct CUfunc_st {
  CUmodule module;
  std::string name;
  const Function& code;
  int dynamic_shared_bytes;
};

struct CUmod_st {
  Card* card;
  Program program;
  std::map<std::string, CUfunc_st> kernels;
};

namespace {

constexpr int static_shared_bytes = 48 << 10, opted_shared_bytes = 163 << 10;

pid_t initialised_in = 0;

/// Never destroyed, since the driver is still called while a process exits.
thread_local auto& contexts = *new std::vector<CUcontext>;

std::mutex& mutex = *new std::mutex;
auto& pinned = *new std::map<const std::byte*, size_t>;

void enter() {
  require(initialised_in == getpid(), "cuInit must come first, and in this process");
  require(Card::of_worker() == nullptr, "a callback must not call CUDA");
}

/// Nothing is really destroyed, so a dead handle can be told from a live one.
template <class Handle>
Handle checked(Handle handle) {
  require(handle != nullptr && handle->card == &current_card(),
          "a handle must be alive, and belong to the current context");
  return handle;
}

bool is_pinned(const void* place, size_t size) {
  const auto* start = static_cast<const std::byte*>(place);
  const std::lock_guard lock(mutex);
  auto after = pinned.upper_bound(start);
  return after != pinned.begin() && (--after, start + size <= after->first + after->second);
}

CUresult queue(CUstream stream, std::function<void()> work, Points after = {}) {
  Card& card = current_card();
  if (card.fault() == CUDA_SUCCESS) card.queue(stream, std::move(work), std::move(after));
  return card.fault();
}

CUresult wait_for(const Points& points) {
  Card::wait_for(points);
  return current_card().fault();
}

/// The driver has one thread for the callbacks of all streams.
CUresult queue_callback(CUstream stream, std::function<void()> callback) {
  static std::mutex& turn = *new std::mutex;
  return queue(stream, [callback] {
    const std::lock_guard lock(turn);
    callback();
  });
}

bool fits(const CUfunc_st& kernel, const Launch& launch) {
  const auto& [blocks, threads, locals, shared_bytes] = launch;
  const uint64_t block_size = threads[0] * threads[1] * threads[2];
  return std::ranges::count(blocks, 0) == 0 && blocks[0] < 1U << 31 && blocks[1] < 1U << 16 &&
         blocks[2] < 1U << 16 && block_size > 0 && block_size <= kernel.code.max_threads &&
         threads[2] <= 64 && shared_bytes <= static_cast<size_t>(kernel.dynamic_shared_bytes);
}

template <class T, class Value>
CUresult give(T* result, Value value) {
  enter();
  *result = value;
  return CUDA_SUCCESS;
}

}  // namespace

Card& emulator::current_card() {
  enter();
  require(!contexts.empty(), "a context must be current");
  return *reinterpret_cast<Card*>(contexts.back());
}

CUresult cuInit(unsigned /*flags*/) {
  if (initialised_in == 0) initialised_in = getpid();
  return initialised_in == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

/// NVRTC looks for a cache among the driver's private functions. A table starts with its size.
CUresult cuGetExportTable(const void** table, const CUuuid* /*name*/) {
  static constexpr std::array<size_t, 64> empty{};
  *table = empty.data();
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGetErrorName(CUresult status, const char** name) {
  *name = status == CUDA_ERROR_OUT_OF_MEMORY     ? "CUDA_ERROR_OUT_OF_MEMORY"
          : status == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
          : status == CUDA_ERROR_INVALID_PTX     ? "CUDA_ERROR_INVALID_PTX"
                                                 : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult /*status*/, const char** text) { return give(text, "emulated"); }
CUresult cuDriverGetVersion(int* version) { return give(version, CUDA_VERSION); }
CUresult cuDeviceGetCount(int* count) { return give(count, Card::count); }
CUresult cuDeviceGet(CUdevice* card, int ordinal) {
  return give(card, Card::at(ordinal).ordinal());
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*card*/) {
  return give(bytes, Card::capacity());
}

CUresult cuDeviceGetName(char* name, int size, CUdevice card) {
  std::snprintf(name, size, "Emulated card %d", card);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*card*/) {
  const int architecture = setting("EMULATED_ARCHITECTURE", 90);
  const std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, static_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, opted_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 1 << 16},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, setting("EMULATED_PROCESSORS", 3)},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, architecture / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, architecture % 10}};
  require(values.contains(attribute), "this attribute of a card is not emulated");
  return give(value, values.at(attribute));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice card) {
  return give(context, reinterpret_cast<CUcontext>(&Card::at(card)));
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return give(context, contexts.empty() ? nullptr : contexts.back());
}

CUresult cuCtxPushCurrent(CUcontext context) { return give(&contexts.emplace_back(), context); }

CUresult cuCtxPopCurrent(CUcontext* context) {
  *context = reinterpret_cast<CUcontext>(&current_card());
  contexts.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() { return wait_for(current_card().end_of_all()); }

CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
  return give(&checked(event)->points, reinterpret_cast<Card*>(context)->end_of_all());
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  require(bytes > 0, "an allocation must not be empty");
  *address = current_card().allocate(bytes);
  return *address != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr address) {
  current_card().free(address);
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  *total = Card::capacity();
  return give(free, *total - current_card().used());
}

CUresult cuMemHostAlloc(void** place, size_t bytes, unsigned /*flags*/) {
  current_card();
  const std::lock_guard lock(mutex);
  *place = std::malloc(bytes);
  pinned[static_cast<std::byte*>(*place)] = bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* place, unsigned /*flags*/) {
  require(is_pinned(place, 1), "only pinned memory has a device pointer");
  return give(address, reinterpret_cast<CUdeviceptr>(place));
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  require(attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, "this attribute is not emulated");
  for (int ordinal = 0; ordinal < Card::count; ++ordinal) {
    const Region region = Card::at(ordinal).region_before(address);
    if (address - region.address < region.bytes.size()) {
      return give(static_cast<int*>(value), ordinal);
    }
  }
  return CUDA_ERROR_INVALID_VALUE;
}

// A driver may finish with pageable memory before it returns, but doesn't promise to.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return queue(stream, [=, to = current_card().bytes_at(to, bytes)] { memcpy(to, from, bytes); });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return queue(stream,
               [=, from = current_card().bytes_at(from, bytes)] { memcpy(to, from, bytes); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  require(to + bytes <= from || from + bytes <= to, "the two ends of a copy must not overlap");
  return cuMemcpyDtoHAsync(current_card().bytes_at(to, bytes), from, bytes, stream);
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return give(stream, current_card().create_stream(flags != CU_STREAM_NON_BLOCKING));
}

CUresult cuStreamSynchronize(CUstream stream) { return wait_for(current_card().end_of(stream)); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return queue(stream, [] {}, checked(event)->points);
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                             unsigned flags) {
  const auto* word = reinterpret_cast<std::atomic<uint32_t>*>(address);
  require(is_pinned(word, sizeof *word) && flags == CU_STREAM_WAIT_VALUE_GEQ,
          "only a wait for a pinned word to count up is emulated");
  return queue(stream, [=] {
    while (static_cast<int32_t>(*word - value) < 0) usleep(100);
  });
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned) {
  return queue_callback(stream, [=] { callback(stream, Card::of_worker()->fault(), data); });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return queue_callback(stream, [=] { function(data); });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return give(event, new CUevent_st{&current_card()});
}

CUresult cuEventDestroy(CUevent event) { return give(checked(event), CUevent_st{}); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  checked(event)->points = current_card().end_of(stream);
  return current_card().fault();
}

CUresult cuEventQuery(CUevent event) {
  return Card::are_reached(checked(event)->points) ? current_card().fault() : CUDA_ERROR_NOT_READY;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) try {
  const std::string_view ptx = static_cast<const char*>(image);
  if (ptx.find(".target") == std::string_view::npos) throw std::runtime_error("it has no target");
  current_card().drain();
  *module = new CUmod_st{&current_card(), parse(ptx)};
  for (const auto& [name, code] : (*module)->program.functions) {
    const int spare = static_shared_bytes - code.shared_bytes;
    if (code.is_kernel) (*module)->kernels.emplace(name, CUfunc_st{*module, name, code, spare});
  }
  return CUDA_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "emulated CUDA: cannot load PTX: %s\n", error.what());
  return CUDA_ERROR_INVALID_PTX;
}

CUresult cuModuleUnload(CUmodule module) {
  checked(module)->card = nullptr;
  current_card().drain();
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  if (!checked(module)->kernels.contains(name)) return CUDA_ERROR_NOT_FOUND;
  current_card().drain();
  return give(function, &module->kernels.at(name));
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return give(count, checked(module)->kernels.size());
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned count, CUmodule module) {
  require(count == checked(module)->kernels.size(), "there must be room for every function");
  for (auto& [name, kernel] : module->kernels) *functions++ = &kernel;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return give(name, function->name.c_str());
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  const std::map<CUfunction_attribute, int> values = {
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function->code.max_threads},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function->code.shared_bytes},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function->dynamic_shared_bytes}};
  require(values.contains(attribute), "this attribute of a function is not emulated");
  return give(value, values.at(attribute));
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "it can't be set");
  if (value + function->code.shared_bytes > opted_shared_bytes) return CUDA_ERROR_INVALID_VALUE;
  return give(&function->dynamic_shared_bytes, value);
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  const std::vector<Variable>& parameters = function->code.parameters;
  if (index >= parameters.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = parameters[index].offset - parameters[0].offset;
  return give(size, parameters[index].size);
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks_x, unsigned blocks_y,
                        unsigned blocks_z, unsigned threads_x, unsigned threads_y,
                        unsigned threads_z, unsigned shared_bytes, CUstream stream,
                        void** arguments, void** extra) {
  require(extra == nullptr, "only an array of arguments is emulated");
  CUmodule module = checked(function->module);
  Launch launch{{blocks_x, blocks_y, blocks_z},
                {threads_x, threads_y, threads_z},
                std::vector(module->program.local_bytes, std::byte{0xff}),
                shared_bytes};
  if (!fits(*function, launch)) return CUDA_ERROR_INVALID_VALUE;
  for (const Variable& parameter : function->code.parameters) {
    std::memcpy(&launch.locals[parameter.offset], *arguments++, parameter.size);
  }
  return queue(stream, [=] {
    require(module->card != nullptr, "a module must outlive its launches");
    if (module->card->fault() == CUDA_SUCCESS) run(module->program, function->code, launch);
  });
}
