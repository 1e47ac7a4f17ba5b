/// Writes C++'s declarations outside functions as OpenCL C has them. A function template becomes a
/// macro, and so is made for just the types that it is called with.
#pragma once

#include "kernel/elements/gpu/translation.h"

namespace plait::kernel {

/// Fills in the translator's `globals` and `templates`.
void note_globals(Translator& translator, Tokens source);

/// Lowers the expressions in them too.
void lower_declarations(Translator& translator, Tokens source);

}  // namespace plait::kernel
