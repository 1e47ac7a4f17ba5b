/// Functions that any language can call, made from callables of any signature, and the registry.
#pragma once

#include <plait/ffi/binding.h>

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace plait::ffi {

struct Parameter {
  // NOLINTBEGIN(google-explicit-constructor)
  Parameter(const char* name) : name(name) {}
  Parameter(std::string name) : name(std::move(name)) {}
  // NOLINTEND(google-explicit-constructor)
  Parameter(std::string name, Any default_value)
      : name(std::move(name)), default_value(std::in_place, std::move(default_value)) {}

  std::string name;
  std::optional<Any> default_value;
};

/// What a function does about the engine lock, which under Python is the GIL.
enum class Lock : uint32_t {
  unchanged = 0,
  released = PLAIT_RELEASES_LOCK,  ///< For one that runs long, or waits for other threads.
  held = PLAIT_HOLDS_LOCK          ///< Saves each array operation in it from taking the lock.
};

/// As in `{.parameters = {"x", {"factor", 2.0}}, .doc = "Scales x."}`.
struct Options {
  /// All of them or none. Last parameters that are `std::optional` default to none by themselves.
  std::vector<Parameter> parameters{};
  std::string doc{};
  Lock lock = Lock::unchanged;
};

class Function : public Handle {
 public:
  static constexpr const char* type_name = "Function";
  static constexpr int32_t type_index = PLAIT_TYPE_FUNCTION;

  using Handle::Handle;

  /// `callable` takes either `Arguments`, or parameters that `Convert` knows.
  template <Callable Body>
  Function(const std::string& name, Body callable, const Options& options = {},
           Location where = Location::here())
      : Handle(create(name, options, where, std::move(callable))) {}

  template <Callable Body>
  Function(Body callable, Location where = Location::here())  // NOLINT(google-explicit-constructor)
      : Function("function", std::move(callable), {}, where) {}

  /// Takes a new reference.
  explicit Function(const PlaitFunction* function)
      : Handle(Ref<Object>(Object::from_header(&function->header))) {}

  const PlaitFunction& raw() const { return contents<PlaitFunction>(); }
  const PlaitSignature& signature() const { return raw().signature; }
  std::string_view name() const { return signature().name; }

  /// Arguments are borrowed, but a reference that is an rvalue is moved. It allocates nothing,
  /// unless an argument or the result needs an object made for it, as a `std::vector` does.
  template <class... Values>
  Any operator()(Values&&... values) const {
    detail::Pack<sizeof...(Values)> pack;
    [[maybe_unused]] size_t index = 0;
    (pack.set(index++, std::forward<Values>(values), raw()), ...);
    return invoke(pack.values(), sizeof...(Values));
  }

  Any call(Arguments arguments) const {
    return invoke(detail::raw(arguments.data()), static_cast<int32_t>(arguments.size()));
  }

  /// The last arguments go by `names`.
  Any call(std::span<const Any> arguments, std::span<const char* const> names = {}) const {
    return Any::result_of(plait_call_named, &raw(), detail::raw(arguments.data()),
                          static_cast<int32_t>(arguments.size()), names.data(),
                          static_cast<int32_t>(names.size()));
  }

 private:
  Any invoke(const PlaitValue* arguments, int32_t count) const {
    const PlaitCall entry = count == signature().parameter_count ? raw().call : plait_call;
    return Any::result_of(entry, &raw(), arguments, count);
  }

  template <class Body>
  PLAIT_LOCAL static Ref<Object> create(const std::string& name, const Options& options,
                                        Location where, Body callable) {
    using Binding = detail::Binding<Body, typename detail::SignatureOf<Body>::Type>;
    const detail::Body body = Binding::body();
    const std::vector<PlaitParameter> parameters = join(name, body.parameters, options.parameters);
    const PlaitSignature signature{
        name.c_str(),
        options.doc.c_str(),
        parameters.data(),
        body.is_variadic ? PLAIT_VARIADIC : static_cast<int32_t>(parameters.size()),
        static_cast<uint32_t>(options.lock) | (body.is_variadic ? 0 : PLAIT_TAKES_MOVED),
        body.result.c_str(),
        where.file,
        where.line};
    return detail::take_object(Any::result_of(plait_function_new, &signature, body.call,
                                              new Body(std::move(callable)), body.finalize));
  }

  [[gnu::noinline]] static std::vector<PlaitParameter> join(
      const std::string& function, const std::vector<detail::ParameterType>& types,
      const std::vector<Parameter>& named) {
    if (!named.empty() && named.size() != types.size()) {
      throw ValueError(function + " has " + std::to_string(types.size()) + " parameters, but " +
                       std::to_string(named.size()) + " names");
    }
    static constexpr PlaitValue none{};
    std::vector<PlaitParameter> parameters(types.size());
    bool rest_have_defaults = true;
    for (size_t i = types.size(); i-- > 0;) {
      PlaitParameter& parameter = parameters[i];
      parameter.type = types[i].name.c_str();
      parameter.flags = types[i].flags;
      if (types[i].is_optional && rest_have_defaults) parameter.default_value = &none;
      if (!named.empty()) {
        parameter.name = named[i].name.c_str();
        if (named[i].default_value) parameter.default_value = &named[i].default_value->raw();
      }
      rest_have_defaults = parameter.default_value != nullptr;
    }
    return parameters;
  }
};

/// A callable leaves as a function.
template <Callable T>
struct Convert<T> {
  static std::string name() { return Function::type_name; }
  static Any to(T callable) { return Function(std::move(callable), Location()); }
};

/// A function whose arguments the compiler checks. Its result is checked when it is called.
template <class Signature>
class TypedFunction;

template <class Result, class... Parameters>
class TypedFunction<Result(Parameters...)> : public Function {
 public:
  using Function::Function;

  // NOLINTNEXTLINE(google-explicit-constructor)
  TypedFunction(Function function) : Function(std::move(function)) {}

  Result operator()(Parameters... values) const {
    [[maybe_unused]] const Any result = Function::operator()(std::forward<Parameters>(values)...);
    if constexpr (!std::is_void_v<Result>) return result.template as<Result>();
  }
};

/// Lists a function for the whole process. Throws ValueError if the name is taken, unless
/// `replace`.
inline void register_function(const std::string& name, const Function& function,
                              bool replace = false) {
  check(plait_register_function(name.c_str(), &function.raw(), replace));
}

template <Callable Body>
void register_function(const std::string& name, Body callable, const Options& options = {},
                       Location where = Location::here()) {
  register_function(name, Function(name, std::move(callable), options, where));
}

inline std::optional<Function> find_function(const std::string& name) {
  return Any::result_of(plait_find_function, name.c_str()).try_as<Function>();
}

/// Throws ValueError if there is none.
inline Function get_function(const std::string& name) {
  if (std::optional<Function> function = find_function(name)) return *std::move(function);
  throw ValueError("no function named '" + name + "' is registered", Location());
}

/// In alphabetical order.
inline std::vector<std::string> list_functions() {
  std::vector<std::string> names;
  for (const Any& name : Any::result_of(plait_list_functions).as<List>()) {
    names.push_back(name.as<std::string>());
  }
  return names;
}

}  // namespace plait::ffi
