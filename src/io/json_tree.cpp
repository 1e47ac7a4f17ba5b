#include "io/json_tree.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace plait::io {
namespace {

class TreeBuilder final : public JsonReader {
 public:
  void key(std::string name) override { key_ = std::move(name); }

  void value(JsonValue value) override {
    const bool opens = value.is<JsonValue::Object>() || value.is<JsonValue::List>();
    JsonTree tree{std::move(value), std::exchange(key_, {})};
    (opens ? open_ : open_.back().items).push_back(std::move(tree));
  }

  void close() override {
    JsonTree closed = std::move(open_.back());
    open_.pop_back();
    open_.back().items.push_back(std::move(closed));
  }

  JsonTree root() && { return std::move(open_[0].items[0]); }

 private:
  std::string key_;
  std::vector<JsonTree> open_{1};  // The first holds the root.
};

}  // namespace

const JsonTree* JsonTree::find(std::string_view name) const {
  if (!value.is<JsonValue::Object>()) return nullptr;
  const auto member = std::ranges::find(items, name, &JsonTree::key);
  return member != items.end() ? &*member : nullptr;
}

JsonTree read_json_tree(std::string_view subject, std::string_view text, int max_depth) {
  TreeBuilder builder;
  read_json(subject, text, max_depth, builder);
  return std::move(builder).root();
}

void refuse(const JsonTree& found, std::string_view expected) {
  throw ValueError("expected ", expected, found.key.empty() ? "" : " for " + quote(found.key),
                   ", found ", describe(found.value));
}

const std::string& text_of(const JsonTree& tree) { return expect<std::string>(tree, "a string"); }

const std::vector<JsonTree>& items_of(const JsonTree& tree) {
  expect<JsonValue::List>(tree, "a list");
  return tree.items;
}

const std::vector<JsonTree>& members_of(const JsonTree& tree) {
  expect<JsonValue::Object>(tree, "an object");
  return tree.items;
}

}  // namespace plait::io
