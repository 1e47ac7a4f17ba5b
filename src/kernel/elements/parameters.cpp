#include "kernel/elements/parameters.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <sstream>

#include "array/elementwise.h"
#include "array/tracing/tracing.h"
#include "array/write.h"
#include "base/error.h"

namespace plait::kernel {
namespace {

bool is_name(std::string_view text) {
  const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, fits);
}

bool is_letter(std::string_view type) { return type.size() == 1 && is_name(type); }

}  // namespace

std::optional<DType> find_type(std::string_view name, std::span<const Scope::Type> letters) {
  constexpr std::array<Scope::Type, 5> in_c{{{"float", DType::float32},
                                             {"double", DType::float64},
                                             {"int", DType::int32},
                                             {"unsigned", DType::uint32},
                                             {"long long", DType::int64}}};
  for (const std::span<const Scope::Type> types : {letters, std::span<const Scope::Type>(in_c)}) {
    const auto found = std::ranges::find(types, name, &Scope::Type::name);
    if (found != types.end()) return found->dtype;
  }
  return parse_dtype(name);
}

Parameters::Parameters(std::string kernel, std::string_view inputs, std::string_view outputs)
    : kernel_(std::move(kernel)) {
  parse(inputs, Scope::Role::raw, inputs_);
  parse(outputs, Scope::Role::raw_output, outputs_);
  if (outputs_.empty()) throw ValueError(kernel_, ": a kernel needs at least one output");
}

void Parameters::parse(std::string_view list, Scope::Role raw, std::vector<Parameter>& parameters) {
  std::istringstream items{std::string(list)};
  for (std::string item; std::getline(items, item, ',');) {
    std::istringstream stream(item);
    std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
    if (words.empty()) continue;
    const bool is_raw = words[0] == "raw";
    if (is_raw) words.erase(words.begin());
    if (words.size() != 2 || !is_name(words[1]))
      throw ValueError(kernel_, ": expected a type and a name, as in 'T x', but found '", item,
                       "'");
    if (!is_letter(words[0]) && !find_type(words[0], {})) {
      throw ValueError(kernel_, ": the type '", words[0], "' of ", words[1],
                       " is neither a dtype, such as float32, nor a single letter");
    }
    if (has(words[1])) throw ValueError(kernel_, ": two parameters are named ", words[1]);
    parameters.push_back({words[1], words[0], is_raw ? raw : Scope::Role::element});
  }
}

bool Parameters::has(std::string_view name) const {
  return std::ranges::count(inputs_, name, &Parameter::name) +
             std::ranges::count(outputs_, name, &Parameter::name) >
         0;
}

const Parameter& Parameters::at(size_t index) const {
  return index < inputs_.size() ? inputs_[index] : outputs_[index - inputs_.size()];
}

/// Whether an argument takes its parameter's type, and doesn't dictate it.
bool Parameters::is_flexible(std::span<const Operand> given, size_t index) const {
  return index < inputs_.size() && (!given[index].is_array() || given[index].array().ndim() == 0);
}

std::vector<Scope::Type> Parameters::deduce_types(std::span<const Operand> given) const {
  std::vector<Scope::Type> types;
  for (size_t first = 0; first < inputs_.size() + outputs_.size(); ++first) {
    const std::string& letter = at(first).type;
    if (!is_letter(letter) || find_type(letter, types)) continue;
    std::optional<OperandType> deduced;
    for (size_t i = first; i < given.size(); ++i) {
      if (at(i).type != letter) continue;
      const OperandType type = given[i].type();
      deduced = deduced && is_flexible(given, i) ? promote(*deduced, type) : type;
      if (!is_flexible(given, i)) break;
    }
    if (!deduced) {
      throw TypeError(kernel_, ": no input tells the type ", letter, " of ", at(first).name,
                      ", so the outputs must be given");
    }
    types.push_back({letter, deduced->dtype});
  }
  return types;
}

Array Parameters::convert(const Operand& operand, size_t index, DType dtype,
                          bool is_flexible) const {
  const OperandType type = operand.type();
  if (operand.is_array() && type.dtype == dtype) return operand.array();
  const DType from = type.weak ? promote(type, {dtype}).dtype : type.dtype;
  const bool are_integers = is_integer(from) && is_integer(dtype);
  if (!is_flexible || !(are_integers || can_cast(from, dtype, Casting::same_kind))) {
    throw TypeError(kernel_, ": '", at(index).type, " ", at(index).name, "' needs ", dtype,
                    ", but was given ", type.dtype);
  }
  if (!operand.is_array()) return operand.number().to_array(dtype);
  if (!are_integers || can_cast(from, dtype, Casting::safe)) return astype(operand.array(), dtype);
  // Only its value can tell whether a wider integer fits.
  return concrete_number(operand.array(), kernel_, Reading::decision).to_array(dtype);
}

Arguments Parameters::match(std::span<const Operand> given) const {
  if (given.size() != inputs_.size() && given.size() != inputs_.size() + outputs_.size()) {
    throw TypeError(kernel_, " takes ", inputs_.size(), " inputs, and then ", outputs_.size(),
                    " outputs or none, but was given ", given.size(), " arguments");
  }
  for (size_t i = inputs_.size(); i < given.size(); ++i) {
    if (!given[i].is_array() || given[i].array().is_scalar())
      throw TypeError(kernel_, ": the output ", at(i).name, " must be an array");
    check_writable(given[i].array());
  }
  Arguments arguments{deduce_types(given), {}, {}};
  for (size_t i = 0; i < given.size(); ++i) {
    const DType dtype = find_type(at(i).type, arguments.types).value_or(DType{});
    (i < inputs_.size() ? arguments.inputs : arguments.outputs)
        .push_back(convert(given[i], i, dtype, is_flexible(given, i)));
  }
  return arguments;
}

}  // namespace plait::kernel
