#include "python/calls/signature.h"

#include <algorithm>

namespace plait::python {
namespace {

PyObject* interned(std::string_view text) {
  return checked(PyUnicode_InternFromString(std::string(text).c_str())).release().ptr();
}

PyObject* parse_literal(std::string_view text) {
  if (text == "None") return Py_None;
  if (text == "True") return Py_True;
  if (text == "False") return Py_False;
  if (text == "...") return Py_Ellipsis;
  if (text.starts_with('\'')) return interned(text.substr(1, text.size() - 2));
  return checked(PyLong_FromString(std::string(text).c_str(), nullptr, 10)).release().ptr();
}

}  // namespace

Signature::Signature(std::string_view text) : name_(text.substr(0, text.find('('))) {
  text.remove_prefix(name_.size() + 1);
  while (text.size() > 1) {
    const size_t end = text.find_first_of(",)");
    add_parameter(text.substr(0, end));
    text.remove_prefix(std::min(end + 2, text.size()));
  }
  if (positional_ < 0) positional_ = parameter_count();
}

void Signature::add_parameter(std::string_view text) {
  const int index = parameter_count();
  if (text == "/") {
    positional_only_ = index;
    return;
  }
  if (text.starts_with('*')) positional_ = index;
  if (text == "*") return;

  PLAIT_INVARIANT(index < max_parameters);
  const size_t equals = text.find('=');
  names_.push_back(interned(text.substr(0, equals)));
  if (text.starts_with('*')) {
    has_rest_ = true;
    defaults_[index] = Py_None;
  } else if (equals != std::string_view::npos) {
    defaults_[index] = parse_literal(text.substr(equals + 1));
  } else {
    required_ = index + 1;
  }
}

void Signature::bind(PyObject* self, const Call& call, Arguments& arguments) const {
  arguments.values = defaults_;
  int bound = 0;
  if (self != nullptr) arguments.values[bound++] = self;
  std::span<PyObject* const> given = call.positional();
  for (; !given.empty() && bound < positional_; given = given.subspan(1)) {
    set(bound++, given.front(), arguments);
  }
  if (!given.empty()) bind_rest(given, arguments);
  if (call.keywords != nullptr) bind_keywords(call, bound, arguments);

  for (int index = bound; index < required_; ++index) {
    if (arguments.values[index] == nullptr) {
      throw TypeError(name_, "() is missing its argument ", repr_of(names_[index]));
    }
  }
}

void Signature::set(int index, PyObject* value, Arguments& arguments) const {
  PyObject* standard = defaults_[index];
  if (value == Py_None && standard != nullptr && PyUnicode_CheckExact(standard)) return;
  arguments.values[index] = value;
}

void Signature::bind_rest(std::span<PyObject* const> rest, Arguments& arguments) const {
  if (!has_rest_) {
    throw TypeError(name_, "() takes at most ", positional_, " positional arguments, but got ",
                    positional_ + rest.size());
  }
  arguments.packed = rest.size() == 1 ? nb::borrow(rest.front()) : make_tuple(rest);
  arguments.values[positional_] = arguments.packed.ptr();
}

void Signature::bind_keywords(const Call& call, int bound, Arguments& arguments) const {
  for (Py_ssize_t i = 0; i < call.keyword_count(); ++i) {
    PyObject* keyword = PyTuple_GET_ITEM(call.keywords, i);
    const int index = find_keyword(keyword);
    if (index < bound) throw TypeError(name_, "() got multiple values for ", repr_of(keyword));
    set(index, call.arguments[call.positional_count + i], arguments);
  }
}

int Signature::index_of(const char* parameter) const {
  const auto found = std::ranges::find_if(names_, [parameter](PyObject* name) {
    return PyUnicode_CompareWithASCIIString(name, parameter) == 0;
  });
  return found != names_.end() ? static_cast<int>(found - names_.begin()) : -1;
}

int Signature::find_keyword(PyObject* keyword) const {
  const auto first = names_.begin() + positional_only_;
  auto found = std::find(first, names_.end(), keyword);
  if (found == names_.end()) {
    found = std::find_if(first, names_.end(), [keyword](PyObject* name) {
      return PyUnicode_Compare(name, keyword) == 0;
    });
  }
  if (found == names_.end()) {
    throw TypeError(name_, "() got an unexpected keyword argument ", repr_of(keyword));
  }
  return static_cast<int>(found - names_.begin());
}

}  // namespace plait::python
