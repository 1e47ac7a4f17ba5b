/// The structures of DLPack 1.x, by which array libraries lend each other memory. Plain C.
///
/// They have DLPack's layouts under names of their own, so a file may include DLPack's header too,
/// and cast a pointer from one to the other.
#ifndef PLAIT_DLPACK_H
#define PLAIT_DLPACK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The version that plait writes. It reads any with the same major number.
enum { PLAIT_DL_MAJOR_VERSION = 1, PLAIT_DL_MINOR_VERSION = 0 };

typedef struct PlaitDLVersion {
  uint32_t major;
  uint32_t minor;
} PlaitDLVersion;

/// Values of `PlaitDLDevice::device_type`. DLPack has more.
enum {
  PLAIT_DL_CPU = 1,
  PLAIT_DL_CUDA = 2,
  PLAIT_DL_CUDA_HOST = 3,
  PLAIT_DL_OPENCL = 4,
  PLAIT_DL_ROCM_HOST = 11,
  PLAIT_DL_CUDA_MANAGED = 13
};

typedef struct PlaitDLDevice {
  int32_t device_type;
  int32_t device_id;
} PlaitDLDevice;

/// Values of `PlaitDLDataType::code`. DLPack has more.
enum {
  PLAIT_DL_INT = 0,
  PLAIT_DL_UINT = 1,
  PLAIT_DL_FLOAT = 2,
  PLAIT_DL_OPAQUE_HANDLE = 3,
  PLAIT_DL_BFLOAT = 4,
  PLAIT_DL_COMPLEX = 5,
  PLAIT_DL_BOOL = 6
};

typedef struct PlaitDLDataType {
  uint8_t code;
  uint8_t bits;    ///< Of one lane. A complex number counts both parts, and a bool has 8.
  uint16_t lanes;  ///< More than 1 for a short vector.
} PlaitDLDataType;

/// Elements in memory that someone else owns.
typedef struct PlaitDLTensor {
  void* data;
  PlaitDLDevice device;
  int32_t ndim;
  PlaitDLDataType dtype;
  int64_t* shape;
  int64_t* strides;      ///< In elements, of either sign. Null stands for C order.
  uint64_t byte_offset;  ///< From `data` to the first element.
} PlaitDLTensor;

/// Bits of `PlaitDLManagedTensorVersioned::flags`.
enum { PLAIT_DL_READ_ONLY = 1, PLAIT_DL_IS_COPIED = 2 };

/// A tensor on loan. The borrower ends the loan by calling `deleter`, unless that is null. Only the
/// first three fields may be read if the major version is unknown.
typedef struct PlaitDLManagedTensorVersioned {
  PlaitDLVersion version;
  void* manager_ctx;
  void (*deleter)(struct PlaitDLManagedTensorVersioned* self);
  uint64_t flags;
  PlaitDLTensor dl_tensor;
} PlaitDLManagedTensorVersioned;

/// A loan as it was before DLPack 1.0, with no way to say that it is read-only.
typedef struct PlaitDLManagedTensor {
  PlaitDLTensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(struct PlaitDLManagedTensor* self);
} PlaitDLManagedTensor;

#ifdef __cplusplus
}
#endif

#endif
