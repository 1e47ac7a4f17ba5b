/// Makes functions, and matches the arguments of a call to their parameters.
#include <plait/ffi/function.h>

#include <algorithm>
#include <cstring>
#include <forward_list>
#include <memory>
#include <string>
#include <vector>

#include "base/small_vector.h"
#include "base/text.h"
#include "ffi/builtin.h"
#include "ffi/locking.h"
#include "ffi/messages.h"

namespace plait::ffi {
namespace {

/// A call with more parameters than this allocates, if it has defaults or names to match.
constexpr int inline_parameters = 16;

using Context = std::unique_ptr<void, void (*)(void*)>;

class FunctionObject : public PlaitFunction {
 public:
  FunctionObject(const PlaitSignature& given, PlaitCall body, Context state)
      : PlaitFunction{new_header<FunctionObject, PlaitFunction>(PLAIT_TYPE_FUNCTION), body, nullptr,
                      state.get(), given},
        body_(body),
        state_(std::move(state)) {
    signature.name = keep(given.name, "function");
    signature.doc = keep(given.doc, "");
    signature.result_type = keep(given.result_type, "any");
    signature.file = keep(given.file, nullptr);
    for (int32_t i = 0; i < given.parameter_count; ++i) {
      add(given.parameters != nullptr ? given.parameters[i] : PlaitParameter{});
    }
    signature.parameters = parameters_.data();
    if ((given.flags & PLAIT_HOLDS_LOCK) != 0) call = call_through<run_with_lock>;
    if ((given.flags & PLAIT_RELEASES_LOCK) != 0) call = call_through<run_without_lock>;
  }

 private:
  template <void (*run)(FunctionRef<void()>)>
  static PlaitError* call_through(const PlaitFunction* self, const PlaitValue* arguments,
                                  int32_t count, PlaitValue* result) {
    const PlaitCall body = static_cast<const FunctionObject*>(self)->body_;
    PlaitError* error = nullptr;
    PlaitError* const refusal =
        capture_error([&] { run([&] { error = body(self, arguments, count, result); }); });
    return refusal != nullptr ? refusal : error;
  }

  const char* keep(const char* text, const char* otherwise) {
    return text != nullptr && *text != 0 ? texts_.emplace_front(text).c_str() : otherwise;
  }

  void add(const PlaitParameter& given) {
    PlaitParameter parameter{keep(given.name, nullptr), keep(given.type, "any"), nullptr,
                             given.flags};
    if (given.default_value != nullptr) {
      parameter.default_value = &defaults_.emplace_front(AnyView(*given.default_value)).raw();
    } else if (!defaults_.empty()) {
      refuse("has no default, but follows one that has");
    }
    for (const PlaitParameter& earlier : parameters_) {
      if (earlier.name == nullptr) continue;
      if (parameter.name == nullptr) refuse("has no name, but follows one that has");
      if (std::strcmp(earlier.name, parameter.name) == 0) refuse("has the name of another");
    }
    parameters_.push_back(parameter);
  }

  [[noreturn]] void refuse(const char* fault) const {
    throw ValueError(concat(signature.name, ": parameter ", parameters_.size() + 1, " ", fault),
                     {signature.file, static_cast<int>(signature.line)});
  }

  PlaitCall body_;
  Context state_;
  std::forward_list<std::string> texts_;
  std::forward_list<Any> defaults_;
  std::vector<PlaitParameter> parameters_;
};

template <class... Parts>
[[noreturn]] void refuse_call(const PlaitSignature& signature, const Parts&... parts) {
  throw TypeError(concat(describe_signature(signature), ": ", parts...),
                  {signature.file, static_cast<int>(signature.line)});
}

int32_t position_of(const PlaitSignature& signature, std::string_view name) {
  for (int32_t i = 0; i < signature.parameter_count; ++i) {
    if (signature.parameters[i].name != nullptr && signature.parameters[i].name == name) return i;
  }
  refuse_call(signature, "there is no parameter named '", name, "'");
}

std::string describe_count(const PlaitSignature& signature) {
  const int32_t most = signature.parameter_count;
  const auto least = std::count_if(signature.parameters, signature.parameters + most,
                                   [](const PlaitParameter& one) { return !one.default_value; });
  return concat(least < most ? concat(least, " to ") : "", most,
                least == 1 && most == 1 ? " argument" : " arguments");
}

/// One borrowed value for each parameter.
SmallVector<PlaitValue, inline_parameters> match(const PlaitSignature& signature,
                                                 std::span<const PlaitValue> arguments,
                                                 std::span<const char* const> names) {
  const auto positional = static_cast<int32_t>(arguments.size() - names.size());
  SmallVector<const PlaitValue*, inline_parameters> sources(std::max(signature.parameter_count, 0));
  for (size_t i = 0; i < names.size(); ++i) {
    const int32_t position = position_of(signature, names[i]);
    if (position < positional || sources[position] != nullptr) {
      refuse_call(signature, describe_argument(signature, position), " is given twice");
    }
    sources[position] = &arguments[positional + i];
  }
  if (positional > signature.parameter_count) {
    refuse_call(signature, "expected ", describe_count(signature), ", but got ", arguments.size());
  }

  SmallVector<PlaitValue, inline_parameters> values;
  for (int32_t i = 0; i < signature.parameter_count; ++i) {
    const PlaitValue* source = i < positional ? &arguments[i] : sources[i];
    if (source == nullptr) source = signature.parameters[i].default_value;
    if (source == nullptr) {
      refuse_call(signature, describe_argument(signature, i), " is missing: expected ",
                  describe_count(signature), ", but got ", arguments.size());
    }
    values.push_back(Convert<AnyView>::view(AnyView(*source)).raw());
  }
  return values;
}

}  // namespace

extern "C" {

PlaitError* plait_function_new(const PlaitSignature* signature, PlaitCall call, void* context,
                               void (*finalize)(void* context), PlaitValue* result) {
  return capture_error([&] {
    Context state(context, finalize != nullptr ? finalize : [](void* /*context*/) {});
    if (call == nullptr || signature == nullptr || signature->parameter_count < PLAIT_VARIADIC) {
      throw ValueError("a function needs a body, a signature and a number of parameters", {});
    }
    *result = value_of(&(new FunctionObject(*signature, call, std::move(state)))->header);
  });
}

PlaitError* plait_call(const PlaitFunction* function, const PlaitValue* arguments, int32_t count,
                       PlaitValue* result) {
  return plait_call_named(function, arguments, count, nullptr, 0, result);
}

PlaitError* plait_call_named(const PlaitFunction* function, const PlaitValue* arguments,
                             int32_t count, const char* const* names, int32_t name_count,
                             PlaitValue* result) {
  const PlaitSignature& signature = function->signature;
  PlaitValue made{};
  PlaitError* error = nullptr;
  try {
    if (name_count < 0 || name_count > count) {
      refuse_call(signature, "got ", name_count, " names for ", count, " arguments");
    }
    if (name_count > 0 && function->call_named != nullptr) {
      error = function->call_named(function, arguments, count, names, name_count, &made);
    } else if (name_count == 0 && (signature.parameter_count == count ||
                                   signature.parameter_count == PLAIT_VARIADIC)) {
      error = function->call(function, arguments, count, &made);
    } else {
      const auto values = match(signature, {arguments, static_cast<size_t>(count)},
                                {names, static_cast<size_t>(name_count)});
      error = function->call(function, values.data(), values.size(), &made);
    }
  } catch (...) {
    error = current_error();
  }
  if (error == nullptr) *result = made;
  return error;
}

}  // extern "C"
}  // namespace plait::ffi
