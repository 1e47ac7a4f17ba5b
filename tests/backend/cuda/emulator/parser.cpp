/// Reads PTX. With no recursion, each register and variable of each function has one fixed place.

#include <algorithm>
#include <cctype>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "ptx.h"

namespace emulator {
namespace {

bool is_in_word(char c) { return std::isalnum(c) || std::strchr("_$%.", c) != nullptr; }

std::vector<std::string> tokens_of(std::string_view text) {
  std::vector<std::string> tokens;
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    end = start + 1;
    if (text.substr(start).starts_with("//")) {
      end = text.find('\n', start);
    } else if (!std::isspace(text[start])) {
      while (is_in_word(text[start]) && end < text.size() && is_in_word(text[end])) ++end;
      tokens.emplace_back(text.substr(start, end - start));
    }
  }
  return tokens;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(tokens_of(text)) {}

  Program read_module() {
    while (next_ < tokens_.size()) {
      const std::string& word = take();
      if (word == ".entry" || word == ".func") read_function(word == ".entry");
      if (word == ".global" || word == ".const") read_static();
      if (word == ".shared") declare(shared_bytes_);
    }
    for (const auto& [index, name] : calls_) {
      program_.code[index].operands = {{zero, program_.functions.at(name).start}};
    }
    return std::move(program_);
  }

 private:
  const std::string& peek() const { return tokens_.at(next_); }
  const std::string& take() { return tokens_.at(next_++); }
  bool takes(std::string_view word) { return peek() == word && (++next_, true); }

  void skip_past(std::string_view word) {
    while (take() != word) {
    }
  }

  uint64_t read_number() {
    if (takes("-")) return -read_number();
    const std::string& word = take();
    const bool is_float = word.size() > 2 && word[0] == '0' && std::strchr("fFdD", word[1]);
    return is_float ? std::stoull(word.substr(2), nullptr, 16) : std::stoull(word, nullptr, 0);
  }

  struct Declaration : Variable {
    std::string name;
    size_t element_size;
  };

  /// Reads such as `.align 4 .b8 name[16]`, and makes room for it at `end`.
  Declaration declare(size_t& end) {
    size_t alignment = 1, element_size = 0;
    while (peek().starts_with('.')) {
      if (takes(".align")) {
        alignment = read_number();
      } else if (const std::string& word = take(); std::isdigit(word.back())) {
        element_size = std::stoul(word.substr(2)) / 8;
      }
    }
    alignment = std::max(alignment, element_size);
    Declaration declared{
        {(end + alignment - 1) / alignment * alignment, element_size}, take(), element_size};
    if (takes("[")) declared.size *= peek() == "]" ? 0 : read_number();
    takes("]");
    end = declared.offset + declared.size;
    if (declared.size == 0) declared.offset = dynamic_shared;
    variables_[declared.name] = declared;
    return declared;
  }

  void read_static() {
    size_t end = program_.statics.size();
    const Declaration declared = declare(end);
    variables_[declared.name].offset += statics;
    program_.statics.resize(end);
    if (!takes("=")) return;
    takes("{");
    std::byte* element = &program_.statics[declared.offset];
    do {
      const uint64_t value = read_number();
      std::memcpy(element, &value, declared.element_size);
      element += declared.element_size;
    } while (takes(","));
  }

  /// A definition keeps the places that its prototype gave out.
  std::vector<Declaration> read_parameters() {
    std::vector<Declaration> parameters;
    if (!takes("(")) return parameters;
    for (; !takes(")"); takes(",")) parameters.push_back(declare(program_.local_bytes));
    return parameters;
  }

  void place(const std::vector<Declaration>& declared, std::vector<Variable>& places) {
    if (places.empty()) places.assign(declared.begin(), declared.end());
    for (size_t i = 0; i < places.size(); ++i) variables_[declared[i].name] = places[i];
  }

  void read_function(bool is_kernel) {
    const std::vector<Declaration> results = read_parameters();
    Function& function = program_.functions[take()];
    function.is_kernel = is_kernel;
    place(results, function.results);
    place(read_parameters(), function.parameters);
    while (!takes("{")) {
      if (takes(";")) return;
      if (take() != ".maxntid") continue;
      function.max_threads = read_number();
      while (takes(",")) function.max_threads *= read_number();
    }
    function.start = program_.code.size();
    function.shared_bytes = shared_bytes_;
    read_body(function);
  }

  void read_body(Function& function) {
    slots_ = special_slots();
    std::map<std::string, size_t> labels;
    for (int depth = 1; depth > 0;) {
      if (takes("{")) {
        ++depth;
      } else if (takes("}")) {
        --depth;
      } else if (takes(".shared")) {
        declare(function.shared_bytes);
      } else if (takes(".local") || takes(".param")) {
        declare(program_.local_bytes);
      } else if (peek().starts_with('.') || peek() == ";") {
        skip_past(";");
      } else if (tokens_.at(next_ + 1) == ":") {
        labels[take()] = program_.code.size();
        take();
      } else {
        read_instruction();
      }
    }
    program_.code.push_back(decode("ret"));
    for (const auto& [index, label] : std::exchange(branches_, {})) {
      program_.code[index].operands = {{zero, labels.at(label)}};
    }
  }

  static std::map<std::string, int> special_slots() {
    std::map<std::string, int> slots = {{"%laneid", lane}};
    for (int axis = 0; axis < 3; ++axis) {
      const std::string suffix = {'.', "xyz"[axis]};
      slots["%tid" + suffix] = thread_index + axis;
      slots["%ntid" + suffix] = block_size + axis;
      slots["%ctaid" + suffix] = block_index + axis;
      slots["%nctaid" + suffix] = grid_size + axis;
    }
    return slots;
  }

  int slot_of(const std::string& name) {
    if (!slots_.contains(name)) slots_[name] = program_.slots++;
    return slots_[name];
  }

  Operand read_operand() {
    if (peek() == "-" || std::isdigit(peek()[0])) return {zero, read_number()};
    if (takes("WARP_SZ")) return {zero, 32};
    const std::string& name = take();
    if (!is_in_word(name[0])) throw std::runtime_error("unexpected " + name);
    Operand operand = variables_.contains(name) ? Operand{zero, variables_[name].offset}
                                                : Operand{slot_of(name), 0};
    if (takes("+")) operand.constant += read_number();
    return operand;
  }

  void read_instruction() {
    const bool is_guarded = takes("@"), runs_if = is_guarded && !takes("!");
    const int guard = is_guarded ? slot_of(take()) : zero;
    Instruction instruction = decode(take());
    instruction.guard = guard;
    instruction.runs_if = runs_if;
    if (instruction.action == Action::call) return read_call(instruction);
    if (instruction.action == Action::branch) branches_.emplace_back(program_.code.size(), take());
    while (!takes(";")) {
      if (takes(",") || takes("[") || takes("]") || takes("}")) continue;
      if (takes("|")) {
        instruction.second_result = slot_of(take());
      } else if (!takes("{")) {
        instruction.operands.push_back(read_operand());
      } else if (instruction.action == Action::compute) {
        instruction.action = instruction.operands.empty() ? Action::unpack : Action::pack;
      }
    }
    if (instruction.operands.empty()) instruction.operands.push_back({slot_of("_")});
    program_.code.push_back(std::move(instruction));
  }

  std::vector<Variable> read_names() {
    std::vector<Variable> named;
    if (!takes("(")) return named;
    for (; !takes(")"); takes(",")) named.push_back(variables_.at(take()));
    takes(",");
    return named;
  }

  void add_copies(const std::vector<Variable>& to, const std::vector<Variable>& from) {
    for (size_t i = 0; i < to.size(); ++i) {
      program_.code.push_back(
          {.action = Action::copy,
           .operands = {{zero, to[i].offset}, {zero, from.at(i).offset}, {zero, to[i].size}}});
    }
  }

  void read_call(const Instruction& call) {
    const std::vector<Variable> results = read_names();
    const std::string& name = take();
    takes(",");
    const Function& callee = program_.functions.at(name);
    add_copies(callee.parameters, read_names());
    calls_.emplace_back(program_.code.size(), name);
    program_.code.push_back(call);
    add_copies(results, callee.results);
  }

  std::vector<std::string> tokens_;
  size_t next_ = 0;
  Program program_;
  size_t shared_bytes_ = 0;  ///< Declared outside any function.
  std::map<std::string, Variable> variables_;
  std::map<std::string, int> slots_;
  std::vector<std::pair<size_t, std::string>> branches_, calls_;
};

}  // namespace

Program parse(std::string_view ptx) { return Parser(ptx).read_module(); }

}  // namespace emulator
