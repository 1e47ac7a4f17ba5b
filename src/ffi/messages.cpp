#include "ffi/messages.h"

#include <plait/ffi/function.h>

#include <algorithm>

#include "base/text.h"
#include "ffi/builtin.h"

namespace plait::ffi {
namespace {

// No more than a reader would go through.
constexpr size_t most_items = 8;
constexpr size_t most_characters = 40;
constexpr int deepest_list = 2;

/// The result of one of the methods by which a type takes part in the convention, or else none.
Any call_special(AnyView value, const char* name) {
  const Object* const object = value.object();
  const PlaitMember* const member =
      object ? plait_type_find_member(&object->type(), name) : nullptr;
  return member != nullptr ? Function(member->function)(value) : Any();
}

std::string float_literal(double number) {
  const std::string text = concat(number);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

/// As Python would write it, or nothing if that would be long.
std::string literal(AnyView value) {
  switch (value.kind()) {
    case PLAIT_NONE: return "None";
    case PLAIT_BOOL: return value.as<bool>() ? "True" : "False";
    case PLAIT_INT: return concat(value.raw().as.integer);
    case PLAIT_UINT: return concat(value.raw().as.unsigned_integer);
    case PLAIT_FLOAT: return float_literal(value.raw().as.floating);
    case PLAIT_DTYPE: return value.as<DType>().name();
    case PLAIT_DEVICE: return value.as<Device>().name();
    default: break;
  }
  const std::optional<std::string_view> text = value.try_as<std::string_view>();
  return text && text->size() <= most_characters ? concat("'", *text, "'") : "";
}

std::string type_name(AnyView value) {
  switch (value.kind()) {
    case PLAIT_BOOL: return "bool";
    case PLAIT_INT:
    case PLAIT_UINT: return "int";
    case PLAIT_FLOAT: return "float";
    case PLAIT_POINTER: return "pointer";
    case PLAIT_DTYPE: return "dtype";
    case PLAIT_DEVICE: return "device";
    case PLAIT_STRING_VIEW: return "str";
    case PLAIT_BYTES_VIEW: return "bytes";
    case PLAIT_OBJECT: break;
    default: return concat("a value of the unknown kind ", value.kind());
  }
  switch (value.object()->type().index) {
    case PLAIT_TYPE_STRING: return "str";
    case PLAIT_TYPE_BYTES: return "bytes";
    case PLAIT_TYPE_LIST: return "list";
    case PLAIT_TYPE_TUPLE: return "tuple";
    case PLAIT_TYPE_MAP: return "dict";
    case PLAIT_TYPE_FUNCTION: return "Function";
    default: break;
  }
  return call_special(value, "__describe__")
      .try_as<std::string>()
      .value_or(value.object()->type().key);
}

std::string describe_value(AnyView value, int depth) {
  if (value.is_none()) return "None";
  const std::optional<List> list = value.try_as<List>();
  const std::optional<Map> map = value.try_as<Map>();
  if ((!list && !map) || depth == deepest_list) {
    const std::string text = literal(value);
    return concat(type_name(value), text.empty() ? "" : " ", text);
  }
  const std::span<const Any> items = list ? list->items() : map->values();
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), most_items); ++i) {
    if (i > 0) text += ", ";
    if (map) text += describe_value(map->keys()[i], deepest_list) + ": ";
    text += describe_value(items[i], depth + 1);
  }
  return concat(type_name(value), " of (", text, items.size() > most_items ? ", ...)" : ")");
}

/// An integer that an integer type refuses is out of its range.
PlaitError* mismatch(const std::string& context, std::string_view expected, AnyView given,
                     const char* file, int64_t line) {
  const std::string description = describe_value(given, 0);
  const std::string_view family = family_of(expected);
  const bool overflows = description.starts_with("int ") && (family == "int" || family == "uint");
  const std::string message = concat(context, "expected ", expected, ", but got ", description,
                                     overflows ? ", which is out of range" : "");
  return plait_error_new(overflows ? "OverflowError" : "TypeError", message.c_str(), file, line);
}

const PlaitParameter* parameter_at(const PlaitSignature& signature, int32_t index) {
  const bool is_listed = signature.parameters != nullptr && index < signature.parameter_count;
  return is_listed ? &signature.parameters[index] : nullptr;
}

}  // namespace

std::string_view family_of(std::string_view type) {
  const std::string_view word = type.substr(0, type.find_first_of(" ["));
  return word.substr(0, word.find_last_not_of("0123456789") + 1);
}

std::string describe_signature(const PlaitSignature& signature) {
  std::string text = signature.parameter_count == PLAIT_VARIADIC ? "..." : "";
  for (int32_t i = 0; i < signature.parameter_count; ++i) {
    const PlaitParameter& parameter = signature.parameters[i];
    if (i > 0) text += ", ";
    if (parameter.name != nullptr) text += concat(parameter.name, ": ");
    text += parameter.type;
    if (parameter.default_value == nullptr) continue;
    const std::string value = literal(AnyView(*parameter.default_value));
    text += concat(" = ", value.empty() ? "..." : value);
  }
  return concat(signature.name, "(", text, ") -> ", signature.result_type);
}

std::string describe_argument(const PlaitSignature& signature, int32_t index) {
  const PlaitParameter* const parameter = parameter_at(signature, index);
  const bool is_named = parameter != nullptr && parameter->name != nullptr;
  return concat("argument ", index + 1, is_named ? concat(" ('", parameter->name, "')") : "");
}

extern "C" {

PlaitError* plait_value_describe(const PlaitValue* value, PlaitValue* result) {
  return capture_error([&] { *result = new_string(describe_value(AnyView(*value), 0)); });
}

PlaitError* plait_value_number(const PlaitValue* value, PlaitValue* result) {
  return capture_error([&] {
    const Any number = call_special(AnyView(*value), "__number__");
    *result = number.kind() <= PLAIT_FLOAT ? number.raw() : PlaitValue{};
  });
}

PlaitError* plait_conversion_error(const char* expected, const PlaitValue* given) {
  return capture_error([&] { throw_error(mismatch("", expected, AnyView(*given), nullptr, 0)); });
}

PlaitError* plait_argument_error(const PlaitFunction* function, int32_t index,
                                 const PlaitValue* given) {
  try {
    const PlaitSignature& signature = function->signature;
    const PlaitParameter* const parameter = parameter_at(signature, index);
    return mismatch(
        concat(describe_signature(signature), ": ", describe_argument(signature, index), ": "),
        parameter != nullptr ? parameter->type : "another value", AnyView(*given), signature.file,
        signature.line);
  } catch (...) {
    return current_error();
  }
}

}  // extern "C"
}  // namespace plait::ffi
