/// Gives planned work its memory, runs it on the back end, and publishes the results.
#pragma once

#include <string_view>

#include "base/function_ref.h"
#include "plan/plan.h"

namespace plait {

/// Runs a plan's loop and completes its pending buffers. A write goes to `destination`.
/// A profile shows `note` beside the loop.
void launch(plan::Plan& plan, std::string_view note, Node* destination = nullptr);

/// Runs and completes an opaque node whose inputs are computed.
void launch_opaque(Node& node, std::string_view note);

/// Roughly what one thread would take over an opaque node.
double estimate_microseconds(const Node& opaque);

/// Runs work that needs no lock, releasing the lock if the work is long enough to pay for that.
void run_detached(double microseconds, FunctionRef<void()> work);

}  // namespace plait
