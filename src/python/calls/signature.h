/// Matches the arguments of a call to the parameters of a function. The text that `help` shows is
/// the only definition of those, so the two can't disagree.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "python/calls/fallback.h"

namespace plait::python {

inline constexpr int max_parameters = 12;

/// One argument per parameter. They are borrowed from the caller or from the signature.
struct Arguments {
  std::array<PyObject*, max_parameters> values;
  nb::object packed;  ///< Owns the tuple that `*rest` has collected.

  nb::handle operator[](size_t index) const { return values[index]; }
};

class Signature {
 public:
  Signature() = default;

  /// Parses text such as "sum(a, /, axis=None, *, keepdims=False)". A default is None, True, False,
  /// `...`, an int or a string. As in NumPy, None also selects a default that is a string; and
  /// `*rest` is None for no arguments, the argument for one, and a tuple for more.
  explicit Signature(std::string_view text);

  const std::string& name() const { return name_; }
  int parameter_count() const { return static_cast<int>(names_.size()); }

  /// The place of a parameter, or -1 if there is none of that name.
  int index_of(const char* parameter) const;

  /// Raises TypeError as a Python function would. `self`, unless null, is the first argument.
  void bind(PyObject* self, const Call& call, Arguments& arguments) const;

 private:
  void add_parameter(std::string_view text);
  void set(int index, PyObject* value, Arguments& arguments) const;
  void bind_rest(std::span<PyObject* const> rest, Arguments& arguments) const;
  void bind_keywords(const Call& call, int bound, Arguments& arguments) const;
  int find_keyword(PyObject* keyword) const;

  std::string name_;
  std::vector<PyObject*> names_;  ///< Interned and never released, as are the defaults.
  std::array<PyObject*, max_parameters> defaults_{};  ///< Null where there is none.
  int required_ = 0;                                  ///< None past this many is required.
  int positional_only_ = 0;
  int positional_ = -1;
  bool has_rest_ = false;  ///< If so, it is the parameter after the positional ones.
};

}  // namespace plait::python
