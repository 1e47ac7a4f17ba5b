/// Writes C++'s casts, initialisers and keywords as OpenCL C has them.
#pragma once

#include "kernel/elements/gpu/translation.h"

namespace plait::kernel {

/// `is_local` says that the tokens are inside a function, where `T x(y)` declares a variable.
void lower_expressions(Translator& translator, Tokens tokens, bool is_local);

}  // namespace plait::kernel
