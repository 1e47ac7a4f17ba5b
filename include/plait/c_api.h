/// The calling convention that C, C++ and Python share. Plain C; docs/abi.md specifies it.
///
/// Any thread may call any function. One that can fail returns an error, which the caller owns, or
/// null. Arguments are borrowed. A `result` is written only on success, and the caller owns it.
#ifndef PLAIT_C_API_H
#define PLAIT_C_API_H

#include <plait/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#define PLAIT_ABI_MAJOR 1  ///< Changes when code that was built before would break.
#define PLAIT_ABI_MINOR 0  ///< Changes when something is added.

#define PLAIT_EXPORT __attribute__((visibility("default")))
#define PLAIT_CHECKED PLAIT_EXPORT __attribute__((warn_unused_result))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PlaitVersion {
  uint32_t major;
  uint32_t minor;
} PlaitVersion;

/// The version of the library that is running.
PLAIT_EXPORT PlaitVersion plait_abi_version(void);

// Objects

/// The indices of the built-in types. Other types get theirs when they are registered.
enum {
  PLAIT_TYPE_OBJECT,
  PLAIT_TYPE_STRING,
  PLAIT_TYPE_BYTES,
  PLAIT_TYPE_LIST,
  PLAIT_TYPE_TUPLE,  ///< Derives from the list.
  PLAIT_TYPE_MAP,
  PLAIT_TYPE_FUNCTION,
  PLAIT_TYPE_ERROR,
  PLAIT_TYPE_ARRAY,
  PLAIT_TYPE_OPAQUE,  ///< Belongs to another language, and can only be passed on.
  PLAIT_FIRST_REGISTERED_TYPE = 64
};

/// A type lives as long as the process.
typedef struct PlaitType {
  int32_t index;
  int32_t depth;           ///< The number of its ancestors.
  const int32_t* lineage;  ///< The indices of its ancestors from the root down, and then its own.
  const struct PlaitType* parent;
  const char* key;
} PlaitType;

typedef struct PlaitObject {
  int64_t references;  ///< Changed only atomically.
  const PlaitType* type;
  void (*destroy)(struct PlaitObject* self);
} PlaitObject;

PLAIT_EXPORT void plait_retain(PlaitObject* object);

/// Does nothing to null.
PLAIT_EXPORT void plait_release(PlaitObject* object);

/// Destroys an object whose count the caller has just brought to zero. A chain of objects of any
/// length takes bounded stack.
PLAIT_EXPORT void plait_destroy(PlaitObject* object);

static inline int plait_is_instance(const PlaitObject* object, const PlaitType* type) {
  return object->type->depth >= type->depth && object->type->lineage[type->depth] == type->index;
}

// Errors

typedef struct PlaitError {
  PlaitObject header;
  const char* kind;  ///< The name of a Python exception, as "ValueError".
  const char* message;
  const char* file;  ///< Null if the place is unknown.
  int64_t line;
  PlaitObject* origin;  ///< The exception of another language that this stands for, or null.
} PlaitError;

/// Copies its arguments. It never returns null.
PLAIT_CHECKED PlaitError* plait_error_new(const char* kind, const char* message, const char* file,
                                          int64_t line);

// Values

enum {
  PLAIT_NONE,
  PLAIT_BOOL,
  PLAIT_INT,
  PLAIT_UINT,  ///< Only for what is too large for PLAIT_INT.
  PLAIT_FLOAT,
  PLAIT_POINTER,
  PLAIT_DTYPE,
  PLAIT_DEVICE,
  PLAIT_STRING_VIEW = 32,  ///< Views are only ever borrowed. Their owning forms are objects.
  PLAIT_BYTES_VIEW,
  PLAIT_OBJECT = 64
};

/// A bit of `PlaitValue::flags`. The callee may release this argument and set it to none.
enum { PLAIT_MOVED = 1 };

typedef struct PlaitValue {
  uint16_t kind;
  uint16_t flags;
  uint32_t size;  ///< The bytes of a view.
  union {
    int64_t integer;  ///< A bool too, as 0 or 1.
    uint64_t unsigned_integer;
    double floating;
    void* pointer;
    PlaitDLDataType dtype;
    PlaitDLDevice device;
    const char* view;
    PlaitObject* object;  ///< Never null.
  } as;
} PlaitValue;

/// Makes an owned value of a borrowed one.
PLAIT_CHECKED PlaitError* plait_value_copy(const PlaitValue* value, PlaitValue* result);

/// Lets go of an owned value, and sets it to none.
PLAIT_EXPORT void plait_value_release(PlaitValue* value);

/// A string for messages, as "int 3" or "Array[float32] of shape (2, 3)".
PLAIT_CHECKED PlaitError* plait_value_describe(const PlaitValue* value, PlaitValue* result);

/// The number that an object stands for, as a 0-d array does, or else none.
PLAIT_CHECKED PlaitError* plait_value_number(const PlaitValue* value, PlaitValue* result);

/// The error for a value that is not of the type named `expected`.
PLAIT_CHECKED PlaitError* plait_conversion_error(const char* expected, const PlaitValue* given);

/// Names are as "float32", "int8x4" and "bool"; and "cpu" and "cuda:0".
PLAIT_CHECKED PlaitError* plait_dtype_parse(const char* name, PlaitDLDataType* result);
PLAIT_CHECKED PlaitError* plait_dtype_name(PlaitDLDataType dtype, PlaitValue* result);
PLAIT_CHECKED PlaitError* plait_device_parse(const char* name, PlaitDLDevice* result);
PLAIT_CHECKED PlaitError* plait_device_name(PlaitDLDevice device, PlaitValue* result);

// Containers, which never change once they are made

/// A string, in UTF-8, or bytes. A zero byte follows the last.
typedef struct PlaitString {
  PlaitObject header;
  const char* data;
  size_t size;
} PlaitString;

/// A list or a tuple.
typedef struct PlaitList {
  PlaitObject header;
  const PlaitValue* items;
  size_t size;
} PlaitList;

/// Keys keep the order in which they were first given.
typedef struct PlaitMap {
  PlaitObject header;
  const PlaitValue* keys;
  const PlaitValue* values;
  size_t size;
} PlaitMap;

PLAIT_CHECKED PlaitError* plait_string_new(const char* data, size_t size, PlaitValue* result);
PLAIT_CHECKED PlaitError* plait_bytes_new(const char* data, size_t size, PlaitValue* result);
PLAIT_CHECKED PlaitError* plait_list_new(const PlaitValue* items, size_t size, PlaitValue* result);
PLAIT_CHECKED PlaitError* plait_tuple_new(const PlaitValue* items, size_t size, PlaitValue* result);
PLAIT_CHECKED PlaitError* plait_map_new(const PlaitValue* keys, const PlaitValue* values,
                                        size_t size, PlaitValue* result);

/// Borrowed from the map. Null if it lacks the key.
PLAIT_EXPORT const PlaitValue* plait_map_find(const PlaitMap* map, const PlaitValue* key);

// Functions

typedef struct PlaitFunction PlaitFunction;

/// The body of a function. Unless that is variadic, it gets one argument for each parameter.
/// `result` starts as none.
typedef PlaitError* (*PlaitCall)(const PlaitFunction* self, const PlaitValue* arguments,
                                 int32_t count, PlaitValue* result);

/// The same, where the last `name_count` arguments have names.
typedef PlaitError* (*PlaitNamedCall)(const PlaitFunction* self, const PlaitValue* arguments,
                                      int32_t count, const char* const* names, int32_t name_count,
                                      PlaitValue* result);

/// A bit of `PlaitParameter::flags`. The body will want this array's elements, so a caller who can
/// lend them cheaply may do so beforehand, in `PlaitArray::elements`.
enum { PLAIT_WANTS_ELEMENTS = 1 };

typedef struct PlaitParameter {
  const char* name;                 ///< Null if it goes only by position.
  const char* type;                 ///< For people to read. Null is "any".
  const PlaitValue* default_value;  ///< Null if it must be given.
  uint64_t flags;
} PlaitParameter;

/// The `parameter_count` of a function that checks the number of its arguments itself.
enum { PLAIT_VARIADIC = -1 };

/// Bits of `PlaitSignature::flags`. Under Python, the engine lock is the GIL.
enum {
  PLAIT_TAKES_MOVED = 1,    ///< Only such a function is given PLAIT_MOVED arguments.
  PLAIT_RELEASES_LOCK = 2,  ///< It runs without the engine lock, even if its caller holds that.
  PLAIT_HOLDS_LOCK = 4      ///< It runs with the engine lock, even if its caller doesn't.
};

/// Any of the pointers may be null.
typedef struct PlaitSignature {
  const char* name;
  const char* doc;
  const PlaitParameter* parameters;
  int32_t parameter_count;
  uint32_t flags;
  const char* result_type;
  const char* file;  ///< Where the function is defined.
  int64_t line;
} PlaitSignature;

struct PlaitFunction {
  PlaitObject header;
  PlaitCall call;
  PlaitNamedCall call_named;  ///< Null, unless it binds names itself.
  void* context;
  PlaitSignature signature;
};

/// Copies the signature. `finalize`, unless it is null, gets the context when the function is
/// destroyed, or at once if this fails.
PLAIT_CHECKED PlaitError* plait_function_new(const PlaitSignature* signature, PlaitCall call,
                                             void* context, void (*finalize)(void* context),
                                             PlaitValue* result);

/// Checks the number of arguments, supplies defaults, and calls.
PLAIT_CHECKED PlaitError* plait_call(const PlaitFunction* function, const PlaitValue* arguments,
                                     int32_t count, PlaitValue* result);
PLAIT_CHECKED PlaitError* plait_call_named(const PlaitFunction* function,
                                           const PlaitValue* arguments, int32_t count,
                                           const char* const* names, int32_t name_count,
                                           PlaitValue* result);

/// The error with which a body refuses an argument. It quotes the signature.
PLAIT_CHECKED PlaitError* plait_argument_error(const PlaitFunction* function, int32_t index,
                                               const PlaitValue* given);

// The registry. Array functions are there as "op.add", "op.matmul" and so on.

/// It is a ValueError if the name is taken, unless `replace`.
PLAIT_CHECKED PlaitError* plait_register_function(const char* name, const PlaitFunction* function,
                                                  int replace);

/// The result is none if there is no such function.
PLAIT_CHECKED PlaitError* plait_find_function(const char* name, PlaitValue* result);

/// A list of the names, in alphabetical order.
PLAIT_CHECKED PlaitError* plait_list_functions(PlaitValue* result);

/// Calls a function of the registry. It is a ValueError if there is none.
PLAIT_CHECKED PlaitError* plait_call_registered(const char* name, const PlaitValue* arguments,
                                                int32_t count, PlaitValue* result);

// Reflection

/// Gives the type with this key, parent and size of object, making it if need be. The code that
/// will add its members passes `is_definition`. A type that disagrees with an earlier one, or
/// defines it again, is a new type that takes over the key.
PLAIT_CHECKED PlaitError* plait_type_register(const char* key, const PlaitType* parent, size_t size,
                                              int is_definition, const PlaitType** result);

/// Null if there is none.
PLAIT_EXPORT const PlaitType* plait_type_find(const char* key);

enum {
  PLAIT_FIELD,
  PLAIT_READ_ONLY_FIELD,  ///< Its setter, if it has one, is only for restoring a saved object.
  PLAIT_PROPERTY,         ///< Is computed, and so is not saved.
  PLAIT_METHOD,
  PLAIT_STATIC_METHOD
};

typedef struct PlaitMember {
  const char* name;
  int64_t kind;
  const PlaitFunction* function;  ///< A getter or a method. Unless static, it takes the object.
  const PlaitFunction* setter;    ///< Takes the object and a value. May be null.
} PlaitMember;

/// Keeps a copy for good. It hides any earlier member of that name.
PLAIT_CHECKED PlaitError* plait_type_add_member(const PlaitType* type, const PlaitMember* member);

/// The type's own members, in order, and then null.
PLAIT_EXPORT const PlaitMember* plait_type_member(const PlaitType* type, size_t index);

/// Looks in its ancestors too. Null if there is none.
PLAIT_EXPORT const PlaitMember* plait_type_find_member(const PlaitType* type, const char* name);

// Arrays. They are lazy: only `plait_array_to_dlpack` and `plait_value_number` compute one.

/// A bit of `PlaitArray::flags`.
enum { PLAIT_WRITABLE = 1 };

/// The beginning of an array's object. The rest is private.
typedef struct PlaitArray {
  PlaitObject header;
  uint64_t flags;

  /// Null, unless the memory is on loan for as long as this object lives. See PLAIT_WANTS_ELEMENTS.
  const PlaitDLTensor* elements;
} PlaitArray;

/// The pointers are good for as long as the array lives.
typedef struct PlaitArrayInfo {
  PlaitDLDataType dtype;
  PlaitDLDevice device;
  int32_t ndim;
  const int64_t* shape;
  const int64_t* strides;  ///< In bytes.
} PlaitArrayInfo;

PLAIT_CHECKED PlaitError* plait_array_info(const PlaitValue* array, PlaitArrayInfo* result);

/// An array in C order with a copy of `data`. If that is null, the contents are undefined.
PLAIT_CHECKED PlaitError* plait_array_new(PlaitDLDataType dtype, const int64_t* shape, int32_t ndim,
                                          const void* data, PlaitValue* result);

/// Shares the tensor's memory. It takes over the loan, even if it fails.
PLAIT_CHECKED PlaitError* plait_array_from_dlpack(PlaitDLManagedTensorVersioned* tensor,
                                                  PlaitValue* result);

/// Computes the array and lends its memory, until the tensor's deleter is called. The strides are
/// never null. Pass PLAIT_WRITABLE as `flags` to write. An array that a transform is tracing is
/// refused, since the transform couldn't see what is done with it.
PLAIT_CHECKED PlaitError* plait_array_to_dlpack(const PlaitValue* array, uint32_t flags,
                                                PlaitDLManagedTensorVersioned** result);

// Modules

/// A module is a shared library that exports one of these as `plait_module`.
typedef struct PlaitModule {
  PlaitVersion version;  ///< What it was built for. This comes first in every version.

  /// Runs once, and gives a map from names to the module's functions and other values.
  PlaitError* (*initialize)(PlaitValue* exports);
} PlaitModule;

/// Gives a module's map. The library stays loaded for as long as the process lives.
PLAIT_CHECKED PlaitError* plait_load_module(const char* path, PlaitValue* result);

#ifdef __cplusplus
}
#endif

#endif
