/// The names of dtypes and devices.
#include <array>
#include <charconv>
#include <string>

#include "base/text.h"
#include "ffi/builtin.h"

namespace plait::ffi {
namespace {

struct Code {
  std::string_view name;
  int code;
  int bits = 0;  ///< Of a dtype whose name doesn't end in them.
};

constexpr std::array dtype_codes{
    Code{"int", PLAIT_DL_INT},       Code{"uint", PLAIT_DL_UINT},
    Code{"float", PLAIT_DL_FLOAT},   Code{"handle", PLAIT_DL_OPAQUE_HANDLE, 64},
    Code{"bfloat", PLAIT_DL_BFLOAT}, Code{"complex", PLAIT_DL_COMPLEX},
    Code{"bool", PLAIT_DL_BOOL, 8},  Code{"float8_e3m4", 7, 8},
    Code{"float8_e4m3", 8, 8},       Code{"float8_e4m3b11fnuz", 9, 8},
    Code{"float8_e4m3fn", 10, 8},    Code{"float8_e4m3fnuz", 11, 8},
    Code{"float8_e5m2", 12, 8},      Code{"float8_e5m2fnuz", 13, 8},
    Code{"float8_e8m0fnu", 14, 8},   Code{"float6_e2m3fn", 15, 6},
    Code{"float6_e3m2fn", 16, 6},    Code{"float4_e2m1fn", 17, 4}};

constexpr std::array device_codes{Code{"cpu", PLAIT_DL_CPU},
                                  Code{"cuda", PLAIT_DL_CUDA},
                                  Code{"cuda_host", PLAIT_DL_CUDA_HOST},
                                  Code{"opencl", PLAIT_DL_OPENCL},
                                  Code{"rocm_host", PLAIT_DL_ROCM_HOST},
                                  Code{"cuda_managed", PLAIT_DL_CUDA_MANAGED}};

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Reads a number from `least` up that fits `number`.
template <class T>
bool take(std::string_view& text, T& number, int least) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc() && number >= least;
}

PlaitDLDataType parse_dtype(std::string_view name) {
  for (const Code& code : dtype_codes) {
    std::string_view rest = name;
    PlaitDLDataType dtype{static_cast<uint8_t>(code.code), static_cast<uint8_t>(code.bits), 1};
    if (!take(rest, code.name) || (code.bits == 0 && !take(rest, dtype.bits, 1))) continue;
    if ((!take(rest, "x") || take(rest, dtype.lanes, 1)) && rest.empty()) return dtype;
  }
  throw ValueError(concat("'", name, "' is not a dtype, such as float32, int8x4 or bool"), {});
}

std::string name_of(PlaitDLDataType dtype) {
  const std::string lanes = dtype.lanes != 1 ? concat("x", dtype.lanes) : "";
  for (const Code& code : dtype_codes) {
    if (code.code != dtype.code) continue;
    if (code.bits == 0) return concat(code.name, int{dtype.bits}, lanes);
    if (code.bits == dtype.bits) return concat(code.name, lanes);
  }
  return concat("code", int{dtype.code}, "_bits", int{dtype.bits}, lanes);
}

PlaitDLDevice parse_device(std::string_view name) {
  for (const Code& code : device_codes) {
    std::string_view rest = name;
    PlaitDLDevice device{code.code, 0};
    if (!take(rest, code.name)) continue;
    if ((!take(rest, ":") || take(rest, device.device_id, 0)) && rest.empty()) return device;
  }
  throw ValueError(concat("'", name, "' is not a device, such as cpu, cuda:0 or opencl:0"), {});
}

std::string name_of(PlaitDLDevice device) {
  if (Device(device) == Device()) return "cpu";
  for (const Code& code : device_codes) {
    if (code.code == device.device_type) return concat(code.name, ":", device.device_id);
  }
  return concat("device", device.device_type, ":", device.device_id);
}

}  // namespace

extern "C" {

PlaitError* plait_dtype_parse(const char* name, PlaitDLDataType* result) {
  return capture_error([&] { *result = parse_dtype(name); });
}

PlaitError* plait_dtype_name(PlaitDLDataType dtype, PlaitValue* result) {
  return capture_error([&] { *result = new_string(name_of(dtype)); });
}

PlaitError* plait_device_parse(const char* name, PlaitDLDevice* result) {
  return capture_error([&] { *result = parse_device(name); });
}

PlaitError* plait_device_name(PlaitDLDevice device, PlaitValue* result) {
  return capture_error([&] { *result = new_string(name_of(device)); });
}

}  // extern "C"
}  // namespace plait::ffi
