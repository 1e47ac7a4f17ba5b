#include "symbol/formula.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include "array/abi/registration.h"
#include "io/json.h"
#include "symbol/formula_tokens.h"
#include "symbol/limits.h"

namespace plait::sym {
namespace {

using ffi::Any;

enum Precedence : uint8_t {
  comparison,
  bit_or,
  bit_xor,
  bit_and,
  shift,
  sum,
  product,
  sign,
  power
};

struct Operator {
  std::string_view text;
  std::string_view operation;
  Precedence precedence;
};

constexpr std::array<Operator, 19> infix_operators{{{"<", "less", comparison},
                                                    {"<=", "less_equal", comparison},
                                                    {">", "greater", comparison},
                                                    {">=", "greater_equal", comparison},
                                                    {"==", "equal", comparison},
                                                    {"!=", "not_equal", comparison},
                                                    {"|", "bitwise_or", bit_or},
                                                    {"^", "bitwise_xor", bit_xor},
                                                    {"&", "bitwise_and", bit_and},
                                                    {"<<", "left_shift", shift},
                                                    {">>", "right_shift", shift},
                                                    {"+", "add", sum},
                                                    {"-", "subtract", sum},
                                                    {"*", "multiply", product},
                                                    {"/", "divide", product},
                                                    {"//", "floor_divide", product},
                                                    {"%", "remainder", product},
                                                    {"@", "matmul", product},
                                                    {"**", "power", power}}};

constexpr std::array<Operator, 3> prefix_operators{
    {{"-", "negative", sign}, {"+", "positive", sign}, {"~", "invert", sign}}};

/// As variables, these would hide the mistake of taking a formula for any Python.
constexpr std::array<std::string_view, 10> keywords{"and", "else", "for",    "if",  "import",
                                                    "in",  "is",   "lambda", "not", "or"};

const Operator* find_operator(std::span<const Operator> operators, const Token& token) {
  const auto found = std::ranges::find(operators, token.text, &Operator::text);
  return found != operators.end() ? &*found : nullptr;
}

bool is_number(const Any& value) {
  return value.kind() >= PLAIT_BOOL && value.kind() <= PLAIT_FLOAT;
}

/// As in Python, arithmetic on numbers gives a number, so `x * (1 / 3)` keeps the dtype of `x`.
Any fold(std::string_view operation, std::vector<Any> numbers) {
  const auto compute = [&] {
    const auto result = operation_named(operation).function.call(numbers).as<Array>();
    return Number::load(result.data(), result.dtype());
  };
  const std::vector<Any> exact = numbers;
  const bool may_grow = operation == "add" || operation == "subtract" || operation == "multiply" ||
                        operation == "power";
  if (may_grow && numbers[0].kind() != PLAIT_FLOAT) {
    // Python's ints don't wrap, and their negative powers are floats.
    numbers[0] = numbers[0].kind() == PLAIT_BOOL ? numbers[0].as<bool>() : numbers[0].as<double>();
    const double rough = compute().real();
    const bool is_root = operation == "power" && numbers[1].try_as<double>() < 0.0;
    if (is_root || !(std::fabs(rough) < 0x1p63)) return rough;
    numbers = exact;
  }
  const Number result = compute();
  if (result.kind() == DType::boolean) return result.integer() != 0;
  return result.kind() == DType::int64 ? Any(static_cast<int64_t>(result.integer()))
                                       : Any(result.real());
}

/// By precedence climbing. A run of operators of one precedence is a loop, and so has no limit.
class Parser {
 public:
  Parser(std::string_view formula, const CallOptions& scope) : tokens_(formula), scope_(scope) {}

  SymbolRef formula() {
    std::vector<SymbolRef> outputs;
    const Token start = tokens_.next();
    const Any whole = sequence("");
    const std::optional<ffi::List> items = whole.try_as<ffi::List>();
    for (const Any& item : items ? items->items() : std::span(&whole, 1)) {
      const Any symbol = is_number(item) ? node(start, "positive", {{"x", item}}) : item;
      if (symbol.object<Symbol>() == nullptr) tokens_.refuse(start, "this is no array");
      outputs.push_back(symbol.as<SymbolRef>());
    }
    if (outputs.empty()) tokens_.refuse(start, "there is no output");
    return group(outputs);
  }

 private:
  /// Up to the closing text, which for the whole formula is empty. With a comma it is a list.
  Any sequence(std::string_view closing) {
    std::vector<Any> items;
    bool is_list = closing == "]";
    while (tokens_.next().text != closing) {
      items.push_back(expression(comparison));
      if (!tokens_.skip(",")) break;
      is_list = true;
    }
    if (!tokens_.skip(closing))
      tokens_.refuse_next(closing.empty() ? "an operator" : io::quote(closing));
    return is_list || items.empty() ? ffi::List(items) : items[0];
  }

  Any expression(int weakest) {
    if (++depth_ > max_formula_depth) {
      tokens_.refuse(tokens_.next(), concat("it is nested more than ", max_formula_depth, " deep"));
    }
    Any left = operand();
    for (bool has_compared = false;;) {
      const Operator* const infix = find_operator(infix_operators, tokens_.next());
      if (infix == nullptr || infix->precedence < weakest) break;
      const Token token = tokens_.take();
      if (infix->precedence == comparison && std::exchange(has_compared, true)) {
        tokens_.refuse(token, "comparisons of arrays don't chain; write (a < b) & (b < c)");
      }
      // A power binds to the right, and its exponent may have a sign.
      const Any right = expression(infix->precedence == power ? sign : infix->precedence + 1);
      left = operate(token, *infix, {left, right});
    }
    --depth_;
    return left;
  }

  Any operand() {
    if (const Operator* prefix = find_operator(prefix_operators, tokens_.next())) {
      const Token token = tokens_.take();
      return operate(token, *prefix, {expression(sign)});
    }
    if (tokens_.skip("(")) return sequence(")");
    if (tokens_.skip("[")) return sequence("]");
    const Token::Kind kind = tokens_.next().kind;
    if (kind == Token::Kind::punctuation || kind == Token::Kind::end)
      tokens_.refuse_next("a value");
    const Token token = tokens_.take();
    if (kind == Token::Kind::number) return number(token);
    if (kind == Token::Kind::string) return token.text.substr(1, token.text.size() - 2);
    return tokens_.skip("(") ? function(token) : name(token);
  }

  Any number(const Token& token) const {
    std::string digits(token.text);
    std::erase(digits, '_');
    const auto reads_as = [&](auto& value) {
      const char* const last = digits.data() + digits.size();
      const auto [end, error] = std::from_chars(digits.data(), last, value);
      return error == std::errc() && end == last;
    };
    if (int64_t integer = 0; reads_as(integer)) return integer;
    if (double real = 0; reads_as(real)) return real;
    tokens_.refuse(token, concat(io::quote(token.text), " is not a decimal number in range"));
  }

  Any name(const Token& token) {
    if (token.text == "None") return {};
    if (token.text == "True" || token.text == "False") return token.text == "True";
    if (std::ranges::count(keywords, token.text) > 0) {
      tokens_.refuse(token, concat("a formula has no ", io::quote(token.text)));
    }
    SymbolRef& known = variables_[token.text];
    if (!known) known = variable(std::string(token.text), {}, scope_.attributes);
    return known;
  }

  Any function(const Token& token) {
    const Operation* const operation = find_operation(token.text);
    if (operation == nullptr) tokens_.refuse(token, "unknown function " + io::quote(token.text));
    std::vector<NamedValue> arguments;
    for (bool has_names = false; tokens_.next().text != ")";) {
      std::string parameter;
      if (tokens_.next().kind == Token::Kind::word && tokens_.after_next().text == "=") {
        parameter = tokens_.take().text;
        has_names = tokens_.skip("=");
      } else if (has_names) {
        tokens_.refuse_next("an argument with a name");
      } else if (arguments.size() < operation->parameters.size()) {
        parameter = operation->parameters[arguments.size()].name;
      } else {
        tokens_.refuse(tokens_.next(), concat(token.text, " has too many arguments"));
      }
      arguments.push_back({std::move(parameter), expression(comparison)});
      if (!tokens_.skip(",")) break;
    }
    tokens_.expect(")");
    return node(token, token.text, arguments);
  }

  Any operate(const Token& token, const Operator& which, std::vector<Any> operands) const {
    const auto count = std::ranges::count_if(operands, is_number);
    const auto is_symbol = [](const Any& value) { return value.object<Symbol>() != nullptr; };
    if (count + std::ranges::count_if(operands, is_symbol) < std::ssize(operands)) {
      tokens_.refuse(token, concat(which.text, " takes only arrays and numbers"));
    }
    if (count < std::ssize(operands)) {
      const Any result = node(token, which.operation, by_position(which.operation, operands));
      const bool is_size = std::ranges::all_of(operands, [&](const Any& value) {
        return !is_symbol(value) || gives_number(*value.object<Symbol>());
      });
      return is_size ? node(token, "item", {{"x", result}}) : result;
    }
    try {
      return fold(which.operation, std::move(operands));
    } catch (const ffi::Error& error) {
      tokens_.refuse(token, error.what());
    }
  }

  Any node(const Token& token, std::string_view operation,
           const std::vector<NamedValue>& arguments) const {
    try {
      return call(operation, arguments, scope_);
    } catch (const Error& error) {
      tokens_.refuse(token, error.what());
    }
  }

  Tokens tokens_;
  const CallOptions& scope_;
  std::unordered_map<std::string_view, SymbolRef> variables_;
  int depth_ = 0;
};

}  // namespace

bool gives_number(const Symbol& symbol) {
  const Operation* const operation = symbol.outputs()[0].node->operation;
  return operation != nullptr && (operation->name == "size" || operation->name == "item");
}

SymbolRef parse(std::string_view formula, const CallOptions& scope) {
  return Parser(formula, scope).formula();
}

}  // namespace plait::sym
