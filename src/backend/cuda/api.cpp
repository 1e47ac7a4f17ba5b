#include "backend/cuda/api.h"

#include "base/error.h"

namespace plait::cuda {

const Api& api() {
  // It is never unloaded, since the driver's threads run until the process ends.
  static const Api* const loaded = new Api;
  return *loaded;
}

void raise_failure(const char* symbol, Status status) {
  const char* name = nullptr;
  const char* text = nullptr;
  const bool is_known = api().error_name.unchecked(status, &name) == Status::success &&
                        api().error_text.unchecked(status, &text) == Status::success;
  const std::string reason =
      is_known ? concat(name, " (", text, ")") : concat("error ", static_cast<int>(status));
  if (status == Status::out_of_memory) throw MemoryError(symbol, " failed with ", reason);
  throw RuntimeError(symbol, " failed with ", reason);
}

int attribute_of(Card card, CardAttribute attribute) {
  int value = 0;
  api().card_attribute(&value, attribute, card);
  return value;
}

Within::Within(ContextHandle context) {
  ContextHandle current = nullptr;
  api().current_context(&current);
  has_pushed_ = current != context;
  if (has_pushed_) api().push_context(context);
}

Within::~Within() {
  ContextHandle popped = nullptr;
  if (has_pushed_) api().pop_context.unchecked(&popped);
}

}  // namespace plait::cuda
