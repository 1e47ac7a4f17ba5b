/// Arrays and their transforms, as NumPy and JAX spell them; docs/cpp.md is the guide. Each
/// function calls one of the registry's through the C ABI, so any thread may use it.
#pragma once

#include <plait/array/creation.h>
#include <plait/array/elementwise.h>
#include <plait/array/functions.h>
#include <plait/array/linalg.h>
#include <plait/array/nn.h>
#include <plait/array/transforms.h>
