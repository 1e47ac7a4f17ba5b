/// Tells other languages of a class's constructor, fields and methods.
///
///     Class<Counter>().constructor<int64_t>().field("count", &Counter::count)
///                     .method("add", &Counter::add);
#pragma once

#include <plait/ffi/function.h>

#include <string>
#include <type_traits>
#include <utility>

namespace plait::ffi {

/// Make one for a parent before any for its children. An object is pickled as its fields, and is
/// restored by its default constructor, or else by the constructor whose parameters are named as
/// the fields are. `pickle` gives another way.
template <ObjectClass T>
class PLAIT_LOCAL Class {
  static_assert(std::is_same_v<T, typename T::Self>, "T needs a `Derive` of its own");

 public:
  explicit Class(Location where = Location::here()) : where_(where) {
    [[maybe_unused]] static const bool is_defined = [&] {
      detail::TypeCache<T>::fill(true);
      if constexpr (std::is_default_constructible_v<T>) {
        static_method("__blank__", [] { return make_object<T>(); }, {}, where_);
      }
      return true;
    }();
  }

  template <class... Parameters>
  Class& constructor(const Options& options = {}, Location where = Location::here()) {
    const auto make = [](Parameters... values) {
      return make_object<T>(std::forward<Parameters>(values)...);
    };
    return add("__init__", PLAIT_STATIC_METHOD, Function(T::type_key, make, options, where));
  }

  /// A const member is read-only.
  template <class Member, class Owner>
  Class& field(const std::string& name, Member Owner::* member, const std::string& doc = {}) {
    return add_field(name, std::is_const_v<Member> ? PLAIT_READ_ONLY_FIELD : PLAIT_FIELD, member,
                     doc);
  }

  template <class Member, class Owner>
  Class& read_only(const std::string& name, Member Owner::* member, const std::string& doc = {}) {
    return add_field(name, PLAIT_READ_ONLY_FIELD, member, doc);
  }

  /// A value that is computed when it is read. `getter` is as for `method`.
  template <class Getter>
  Class& property(const std::string& name, Getter getter, const Options& options = {},
                  Location where = Location::here()) {
    return add(name, PLAIT_PROPERTY, bind(name, std::move(getter), options, where));
  }

  /// `body` is a member function, or a callable that takes the object first. `options` doesn't name
  /// that parameter.
  template <class Body>
  Class& method(const std::string& name, Body body, const Options& options = {},
                Location where = Location::here()) {
    return add(name, PLAIT_METHOD, bind(name, std::move(body), options, where));
  }

  template <Callable Body>
  Class& static_method(const std::string& name, Body body, const Options& options = {},
                       Location where = Location::here()) {
    return add(name, PLAIT_STATIC_METHOD, Function(qualify(name), std::move(body), options, where));
  }

  /// `save` is a method that gives any value, and `restore` makes an object from that value.
  template <class Save, Callable Restore>
  Class& pickle(Save save, Restore restore, Location where = Location::here()) {
    method("__save__", std::move(save), {}, where);
    return static_method("__restore__", std::move(restore), {}, where);
  }

 private:
  static std::string qualify(const std::string& name) { return T::type_key + ("." + name); }

  template <class Method, class Result, class... Parameters>
  static auto with_object(Method method, Result (* /*signature*/)(Parameters...)) {
    return [method](T& self, Parameters... values) -> Result {
      return (self.*method)(std::forward<Parameters>(values)...);
    };
  }

  template <class Body>
  static Function bind(const std::string& name, Body body, Options options, Location where) {
    if constexpr (std::is_member_function_pointer_v<Body>) {
      typename detail::SignatureOf<Body>::Type* const signature = nullptr;
      return bind(name, with_object(body, signature), std::move(options), where);
    } else {
      if (!options.parameters.empty())
        options.parameters.emplace(options.parameters.begin(), "self");
      return Function(qualify(name), std::move(body), options, where);
    }
  }

  template <class Member, class Owner>
  Class& add_field(const std::string& name, int kind, Member Owner::* member,
                   const std::string& doc) {
    const auto get = [member](const T& self) -> const Member& { return self.*member; };
    const Function getter(qualify(name), get, {.doc = doc}, where_);
    if constexpr (std::is_const_v<Member>) {
      return add(name, kind, getter);
    } else {
      const auto set = [member](T& self, Member value) { self.*member = std::move(value); };
      const Function setter(qualify(name), set, {.parameters = {"self", "value"}}, where_);
      return add(name, kind, getter, &setter.raw());
    }
  }

  Class& add(const std::string& name, int kind, const Function& function,
             const PlaitFunction* setter = nullptr) {
    const PlaitMember member{name.c_str(), kind, &function.raw(), setter};
    check(plait_type_add_member(type_of<T>(), &member));
    return *this;
  }

  Location where_;
};

}  // namespace plait::ffi
