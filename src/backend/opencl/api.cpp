#include "backend/opencl/api.h"

#include <array>

#include "base/error.h"

namespace plait::opencl {
namespace {

// Statuses count down in two runs.
constexpr cl::Status first_failure = -1;
constexpr std::array failures{"DEVICE_NOT_FOUND",
                              "DEVICE_NOT_AVAILABLE",
                              "COMPILER_NOT_AVAILABLE",
                              "MEM_OBJECT_ALLOCATION_FAILURE",
                              "OUT_OF_RESOURCES",
                              "OUT_OF_HOST_MEMORY",
                              "PROFILING_INFO_NOT_AVAILABLE",
                              "MEM_COPY_OVERLAP",
                              "IMAGE_FORMAT_MISMATCH",
                              "IMAGE_FORMAT_NOT_SUPPORTED",
                              "BUILD_PROGRAM_FAILURE",
                              "MAP_FAILURE",
                              "MISALIGNED_SUB_BUFFER_OFFSET",
                              "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
                              "COMPILE_PROGRAM_FAILURE",
                              "LINKER_NOT_AVAILABLE",
                              "LINK_PROGRAM_FAILURE",
                              "DEVICE_PARTITION_FAILED",
                              "KERNEL_ARG_INFO_NOT_AVAILABLE"};

constexpr cl::Status first_invalid = -30;
constexpr std::array invalid_things{"VALUE",
                                    "DEVICE_TYPE",
                                    "PLATFORM",
                                    "DEVICE",
                                    "CONTEXT",
                                    "QUEUE_PROPERTIES",
                                    "COMMAND_QUEUE",
                                    "HOST_PTR",
                                    "MEM_OBJECT",
                                    "IMAGE_FORMAT_DESCRIPTOR",
                                    "IMAGE_SIZE",
                                    "SAMPLER",
                                    "BINARY",
                                    "BUILD_OPTIONS",
                                    "PROGRAM",
                                    "PROGRAM_EXECUTABLE",
                                    "KERNEL_NAME",
                                    "KERNEL_DEFINITION",
                                    "KERNEL",
                                    "ARG_INDEX",
                                    "ARG_VALUE",
                                    "ARG_SIZE",
                                    "KERNEL_ARGS",
                                    "WORK_DIMENSION",
                                    "WORK_GROUP_SIZE",
                                    "WORK_ITEM_SIZE",
                                    "GLOBAL_OFFSET",
                                    "EVENT_WAIT_LIST",
                                    "EVENT",
                                    "OPERATION",
                                    "GL_OBJECT",
                                    "BUFFER_SIZE",
                                    "MIP_LEVEL",
                                    "GLOBAL_WORK_SIZE",
                                    "PROPERTY",
                                    "IMAGE_DESCRIPTOR",
                                    "COMPILER_OPTIONS",
                                    "LINKER_OPTIONS",
                                    "DEVICE_PARTITION_COUNT"};

}  // namespace

std::string name_of(cl::Status status) {
  if (const int64_t index = int64_t{first_failure} - status;
      index >= 0 && index < std::ssize(failures)) {
    return concat("CL_", failures[index]);
  }
  if (const int64_t index = int64_t{first_invalid} - status;
      index >= 0 && index < std::ssize(invalid_things)) {
    return concat("CL_INVALID_", invalid_things[index]);
  }
  return concat("status ", status);
}

void check(cl::Status status, const char* function) {
  if (status == cl::success) return;
  const std::string message = concat("OpenCL's ", function, " failed with ", name_of(status));
  switch (status) {
    case cl::mem_object_allocation_failure:
    case cl::out_of_host_memory: throw MemoryError(message);
    case cl::invalid_work_group_size:
    case cl::invalid_work_item_size:
    case cl::invalid_global_work_size:
      throw ValueError(message, ": the device can't run this kernel with that grid and block");
    default: throw RuntimeError(message);
  }
}

const cl::Api& api() {
  static const cl::Api& loaded = *new cl::Api;
  return loaded;
}

}  // namespace plait::opencl
