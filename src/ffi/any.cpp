#include "ffi/any.h"

#include <algorithm>

#include "ffi/function.h"

namespace plait {
namespace {

/// Goes one level deep, and no further than a reader would.
std::string describe_list(const std::vector<Any>& items) {
  constexpr size_t most_shown = 8;
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), most_shown); ++i) {
    const bool nested = items[i].tag() == Any::Tag::list;
    text += concat(i > 0 ? ", " : "", nested ? "list" : items[i].description());
  }
  return concat("list of (", text, items.size() > most_shown ? ", ...)" : ")");
}

}  // namespace

const ObjectType Object::type{"plait.Object", nullptr};
const ObjectType StringObject::type{"str", &Object::type};
const ObjectType ListObject::type{"list", &Object::type};

Any Any::holding(Ref<Object> object) {
  if (!object) return {};
  Tag tag = Tag::object;
  if (object->downcast<StringObject>() != nullptr) tag = Tag::string;
  if (object->downcast<ListObject>() != nullptr) tag = Tag::list;
  if (object->downcast<FunctionObject>() != nullptr) tag = Tag::function;
  return {tag, {.object = object.detach()}};
}

std::string Any::description() const {
  switch (tag_) {
    case Tag::none: return "none";
    case Tag::boolean: return as<bool>() ? "bool true" : "bool false";
    case Tag::integer: return concat("int ", payload_.integer);
    case Tag::floating: return concat("float ", payload_.floating);
    case Tag::dtype: return concat("dtype ", as<DType>());
    case Tag::list: return describe_list(object<ListObject>()->items);
    default: return std::string(payload_.object->type_key());
  }
}

}  // namespace plait
