/// Makes snippets into operations for one GPU, as kernel/elements/operations.h does for the CPU.
/// Each is compiled alone first, so that a mistake raises CompileError in the calling statement.
#pragma once

#include <string_view>

#include "backend/gpu/gpu.h"
#include "kernel/elements/snippet.h"

namespace plait::kernel {

const Op& operation_from(gpu::Gpu& gpu, const Snippet& snippet, const Scope& scope,
                         std::string_view result);

const Op& raw_loop_from(gpu::Gpu& gpu, const Snippet& snippet, const Scope& scope,
                        std::string_view result);

const Op& reduction_from(gpu::Gpu& gpu, const Snippet& combine, const Snippet& identity,
                         const Scope& scope);

}  // namespace plait::kernel
