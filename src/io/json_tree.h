/// JSON as a tree, for formats that can't be read in one pass. It takes about a hundred bytes for
/// each value, so bound the text first.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/json.h"

namespace plait::io {

struct JsonTree {
  JsonValue value;
  std::string key = {};              ///< Its name, if it is in an object.
  std::vector<JsonTree> items = {};  ///< Of a list or an object, in order.

  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&value.content);
  }

  /// The first member of that name, or null.
  const JsonTree* find(std::string_view name) const;
};

/// Raises as `read_json` does.
JsonTree read_json_tree(std::string_view subject, std::string_view text, int max_depth);

/// Raises ValueError, which says what was expected, for which key, and what was found.
[[noreturn]] void refuse(const JsonTree& found, std::string_view expected);

// These refuse a value of another type.

template <class T>
const T& expect(const JsonTree& tree, std::string_view expected) {
  const T* const content = tree.get_if<T>();
  if (content == nullptr) refuse(tree, expected);
  return *content;
}

const std::string& text_of(const JsonTree& tree);
const std::vector<JsonTree>& items_of(const JsonTree& tree);
const std::vector<JsonTree>& members_of(const JsonTree& tree);

}  // namespace plait::io
