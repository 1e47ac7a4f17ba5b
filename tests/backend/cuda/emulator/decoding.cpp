/// What the words of an opcode mean.

#include <cctype>
#include <initializer_list>
#include <sstream>
#include <stdexcept>

#include "ptx.h"

namespace emulator {
namespace {

using enum Flag;

const std::map<std::string, Action> actions = {
    {"ld", Action::load},     {"st", Action::store},        {"atom", Action::atomic},
    {"bra", Action::branch},  {"call", Action::call},       {"ret", Action::leave},
    {"bar", Action::barrier}, {"barrier", Action::barrier}, {"shfl", Action::shuffle},
    {"trap", Action::trap}};

const std::map<std::string, Window> windows = {
    {"global", global}, {"const", global}, {"shared", shared}, {"local", local}, {"param", local}};

const std::map<std::string, std::vector<Flag>> modifiers = {
    {"hi", {hi}},
    {"wide", {wide}},
    {"cc", {cc}},
    {"sat", {sat}},
    {"ftz", {ftz}},
    {"NaN", {nan}},
    {"l", {l}},
    {"clamp", {clamp}},
    {"shiftamt", {shiftamt}},
    {"to", {to}},
    {"rz", {rz}},
    {"rm", {rm}},
    {"rp", {rp}},
    {"rni", {integral}},
    {"rzi", {integral, rz}},
    {"rmi", {integral, rm}},
    {"rpi", {integral, rp}},
    {"and", {both}},
    {"or", {either}},
    {"xor", {differ}},
    {"eq", {equal}},
    {"ne", {less, greater}},
    {"lt", {less}},
    {"le", {less, equal}},
    {"gt", {greater}},
    {"ge", {greater, equal}},
    {"equ", {equal, unordered}},
    {"neu", {less, greater, unordered}},
    {"ltu", {less, unordered}},
    {"leu", {less, equal, unordered}},
    {"gtu", {greater, unordered}},
    {"geu", {greater, equal, unordered}},
    {"num", {less, equal, greater}},
    {"nan", {unordered}},
    {"up", {up}},
    {"down", {down}},
    {"bfly", {bfly}},
    // These are the default, or change nothing here.
    {"lo", {}},
    {"rn", {}},
    {"approx", {}},
    {"full", {}},
    {"r", {}},
    {"wrap", {}},
    {"idx", {}},
    {"uni", {}},
    {"sync", {}},
    {"aligned", {}},
    {"nc", {}},
    {"cs", {}},
    {"cg", {}},
    {"volatile", {}},
    {"v2", {}},
    {"v4", {}}};

bool is_type(const std::string& word) {
  return word.size() > 1 && std::string_view("busf").find(word[0]) != std::string_view::npos &&
         word.find_first_not_of("0123456789", 1) == std::string::npos;
}

}  // namespace

Instruction decode(const std::string& opcode) {
  Instruction instruction{.opcode = opcode};
  std::istringstream words(opcode);
  std::string word;
  std::getline(words, word, '.');
  if (actions.contains(word)) {
    instruction.action = actions.at(word);
  } else {
    instruction.compute = find_computation(word);
  }

  std::vector<Type> types;
  while (std::getline(words, word, '.')) {
    if (word == "pred") {
      types.push_back({'b', 1});
    } else if (is_type(word)) {
      types.push_back({word[0], std::stoi(word.substr(1))});
    } else if (windows.contains(word)) {
      instruction.window = windows.at(word);
    } else if (instruction.action == Action::atomic) {
      instruction.compute = find_computation(word);
    } else if (modifiers.contains(word)) {
      for (const Flag flag : modifiers.at(word)) instruction.flags |= 1U << static_cast<int>(flag);
    } else {
      throw std::runtime_error("unknown modifier in " + opcode);
    }
  }
  if (!types.empty()) {
    instruction.type = types.front();
    instruction.source = types.back();
  }
  return instruction;
}

}  // namespace emulator
