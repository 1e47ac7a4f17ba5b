#include "kernel/rewriting.h"

#include <utility>

namespace plait::kernel {

Rewriting::Edit& Rewriting::edit(const Token& token) {
  const std::string_view text = token.text;
  return edits_.try_emplace(text.data(), Edit{text.size(), std::string(text)}).first->second;
}

void Rewriting::replace(Tokens tokens, std::string text) {
  for (const Token& token : tokens) edit(token) = {token.text.size(), std::exchange(text, "")};
}

std::string Rewriting::text_of(Tokens tokens) const {
  std::string text;
  const char* end = nullptr;
  for (const Token& token : tokens) {
    if (end != nullptr && end != token.text.data()) text += ' ';
    const auto found = edits_.find(token.text.data());
    text += found != edits_.end() ? found->second.whole() : std::string(token.text);
    end = token.text.data() + token.text.size();
  }
  return text;
}

std::string Rewriting::text() const {
  std::string text;
  const char* next = source_.data();
  for (const auto& [place, change] : edits_) {
    text.append(next, place).append(change.whole());
    next = place + change.length;
  }
  return text.append(next, source_.data() + source_.size());
}

}  // namespace plait::kernel
