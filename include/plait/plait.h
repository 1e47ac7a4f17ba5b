/// All of plait's C++ interface, in the namespace `plait`.
///
/// plait's own sources have private classes by some of these names, so they include <plait/ffi.h>
/// and never this.
#pragma once

#include <plait/array.h>
#include <plait/ffi.h>
#include <plait/symbol.h>

namespace plait {

using ffi::Any;
using ffi::AnyView;
using ffi::Arguments;
using ffi::Bytes;
using ffi::Class;
using ffi::Derive;
using ffi::Device;
using ffi::DType;
using ffi::Elements;
using ffi::Error;
using ffi::Function;
using ffi::IndexError;
using ffi::KeyError;
using ffi::List;
using ffi::Lock;
using ffi::Map;
using ffi::Object;
using ffi::Options;
using ffi::OverflowError;
using ffi::Ref;
using ffi::RuntimeError;
using ffi::TypedFunction;
using ffi::TypeError;
using ffi::ValueError;

using ffi::find_function;
using ffi::get_function;
using ffi::list_functions;
using ffi::load_module;
using ffi::make_object;
using ffi::register_function;

}  // namespace plait
