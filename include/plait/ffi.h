/// Packed functions and objects, in the namespace `plait::ffi`. These are thin headers over the C
/// ABI: no type of the standard library and no exception passes from one library to another.
#pragma once

#include <plait/ffi/class.h>
#include <plait/ffi/elements.h>
#include <plait/ffi/function.h>
#include <plait/ffi/module.h>
