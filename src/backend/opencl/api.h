/// OpenCL's functions, loaded at run time, and owners for its objects. It is thread-safe.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "backend/opencl/declarations.h"
#include "base/shared_library.h"

namespace plait::opencl {

/// Such as "CL_INVALID_VALUE".
std::string name_of(cl::Status status);

/// Raises MemoryError, ValueError for a bad grid, or else RuntimeError, unless the status is good.
void check(cl::Status status, const char* function);

/// A function whose status is checked.
template <class Signature>
class Function {
 public:
  Function(const SharedLibrary& library, const char* name) : unchecked(library, name), name(name) {}

  /// One that makes an object is called without its last argument, the place for its status.
  template <class... Arguments>
  auto operator()(Arguments... arguments) const {
    if constexpr (std::is_invocable_v<Signature, Arguments...>) {
      check(unchecked(arguments...), name);
    } else {
      cl::Status status = cl::success;
      const auto made = unchecked(arguments..., &status);
      check(status, name);
      return made;
    }
  }

  const Entry<Signature> unchecked;
  const char* const name;
};

namespace cl {

/// Asks `Subjects` for something by name.
template <class... Subjects>
using Query = Function<Status(Subjects..., Name, size_t, void*, size_t*)>;

/// Queues a command. Its own arguments are followed by the events to wait for, and its own.
template <class... Arguments>
using Command = Function<Status(Queue, Arguments..., Count, const Event*, Event*)>;

using ContextListener = void (*)(const char*, const void*, size_t, void*);
using BuildListener = void (*)(Program, void*);

struct Api {
  SharedLibrary library = SharedLibrary::open({"libOpenCL.so.1"});

  Function<Status(Count, Platform*, Count*)> get_platforms{library, "clGetPlatformIDs"};
  Function<Status(Platform, Flags, Count, Device*, Count*)> get_devices{library, "clGetDeviceIDs"};
  Query<Platform> platform_info{library, "clGetPlatformInfo"};
  Query<Device> device_info{library, "clGetDeviceInfo"};

  Function<Context(const intptr_t*, Count, const Device*, ContextListener, void*, Status*)>
      create_context{library, "clCreateContext"};
  Function<Status(Context)> release_context{library, "clReleaseContext"};

  Function<Queue(Context, Device, Flags, Status*)> create_queue{library, "clCreateCommandQueue"};
  Function<Status(Queue)> flush{library, "clFlush"};
  Function<Status(Queue)> finish{library, "clFinish"};
  Function<Status(Queue)> release_queue{library, "clReleaseCommandQueue"};

  Function<Memory(Context, Flags, size_t, void*, Status*)> create_buffer{library, "clCreateBuffer"};
  Function<Memory(Memory, Flags, Name, const void*, Status*)> create_sub_buffer{
      library, "clCreateSubBuffer"};
  Function<Status(Memory)> release_memory{library, "clReleaseMemObject"};

  Function<Program(Context, Count, const char**, const size_t*, Status*)> program_from_source{
      library, "clCreateProgramWithSource"};
  Function<Program(Context, Count, const Device*, const size_t*, const unsigned char**, Status*,
                   Status*)>
      program_from_binary{library, "clCreateProgramWithBinary"};
  Function<Status(Program, Count, const Device*, const char*, BuildListener, void*)> build{
      library, "clBuildProgram"};
  Query<Program> program_info{library, "clGetProgramInfo"};
  Query<Program, Device> build_info{library, "clGetProgramBuildInfo"};
  Function<Status(Program)> release_program{library, "clReleaseProgram"};

  Function<Kernel(Program, const char*, Status*)> create_kernel{library, "clCreateKernel"};
  Function<Status(Kernel, Count, size_t, const void*)> set_argument{library, "clSetKernelArg"};
  Query<Kernel, Device> kernel_info{library, "clGetKernelWorkGroupInfo"};
  Function<Status(Kernel)> release_kernel{library, "clReleaseKernel"};

  Function<Event(Context, Status*)> create_user_event{library, "clCreateUserEvent"};
  Function<Status(Event, Status)> set_user_event{library, "clSetUserEventStatus"};
  Function<Status(Count, const Event*)> wait_for_events{library, "clWaitForEvents"};
  Query<Event> event_info{library, "clGetEventInfo"};
  Function<Status(Event)> release_event{library, "clReleaseEvent"};

  Command<Memory, Bool, size_t, size_t, void*> read{library, "clEnqueueReadBuffer"};
  Command<Memory, Bool, size_t, size_t, const void*> write{library, "clEnqueueWriteBuffer"};
  Command<Memory, Memory, size_t, size_t, size_t> copy{library, "clEnqueueCopyBuffer"};
  Command<Kernel, Count, const size_t*, const size_t*, const size_t*> launch{
      library, "clEnqueueNDRangeKernel"};
  Command<> marker{library, "clEnqueueMarkerWithWaitList"};
  Command<> barrier{library, "clEnqueueBarrierWithWaitList"};
};

}  // namespace cl

/// Raises RuntimeError, naming the library, if that can't be loaded. It is never unloaded.
const cl::Api& api();

/// A release fails only on a lost device, which the next call of any other kind reports.
struct Release {
  void operator()(cl::Context context) const { api().release_context.unchecked(context); }
  void operator()(cl::Queue queue) const { api().release_queue.unchecked(queue); }
  void operator()(cl::Memory memory) const { api().release_memory.unchecked(memory); }
  void operator()(cl::Program program) const { api().release_program.unchecked(program); }
  void operator()(cl::Kernel kernel) const { api().release_kernel.unchecked(kernel); }
  void operator()(cl::Event event) const { api().release_event.unchecked(event); }
};

template <class Object>
using Unique = std::unique_ptr<std::remove_pointer_t<Object>, Release>;

/// Asks a `Query` for one value.
template <class T, class Query, class... Arguments>
T ask(const Query& query, Arguments... arguments) {
  T answer{};
  query(arguments..., sizeof answer, &answer, nullptr);
  return answer;
}

template <class T>
T ask_device(cl::Device device, cl::Name name) {
  return ask<T>(api().device_info, device, name);
}

/// The most threads of a block along each axis. Devices have three axes or a few more.
inline std::array<size_t, 16> block_sides(cl::Device device) {
  return ask_device<std::array<size_t, 16>>(device, cl::device_max_work_item_sizes);
}

template <class Query, class... Arguments>
std::string ask_text(const Query& query, Arguments... arguments) {
  size_t size = 0;
  query(arguments..., size_t{0}, nullptr, &size);
  std::string text(size, '\0');
  if (size > 0) query(arguments..., size, text.data(), nullptr);
  text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  return text;
}

}  // namespace plait::opencl
