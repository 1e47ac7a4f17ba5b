/// The table of types and their members.
#include <plait/ffi/function.h>

#include <array>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/text.h"
#include "ffi/builtin.h"

namespace plait::ffi {
namespace {

constexpr int builtin_count = PLAIT_TYPE_OPAQUE + 1;

constexpr auto builtin_lineages = [] {
  std::array<std::array<int32_t, 3>, builtin_count> lineages{};
  for (int32_t index = 0; index < builtin_count; ++index) lineages[index][1] = index;
  lineages[PLAIT_TYPE_TUPLE] = {PLAIT_TYPE_OBJECT, PLAIT_TYPE_LIST, PLAIT_TYPE_TUPLE};
  return lineages;
}();

constexpr PlaitType builtin(int32_t index, int32_t depth, const PlaitType* parent,
                            const char* key) {
  return {index, depth, builtin_lineages[index].data(), parent, key};
}

struct Member : PlaitMember {
  explicit Member(const PlaitMember& given) : PlaitMember(given), own_name(given.name) {
    name = own_name.c_str();
    Object::from_header(&function->header)->retain();
    if (setter != nullptr) Object::from_header(&setter->header)->retain();
  }

  std::string own_name;
};

struct RegisteredType : PlaitType {
  RegisteredType(const char* name, const PlaitType& base, int32_t number, size_t size)
      : own_key(name), own_lineage(base.lineage, base.lineage + base.depth + 1), size(size) {
    own_lineage.push_back(number);
    static_cast<PlaitType&>(*this) = {number, base.depth + 1, own_lineage.data(), &base,
                                      own_key.c_str()};
  }

  std::string own_key;
  std::vector<int32_t> own_lineage;
  size_t size;
  bool is_defined = false;
};

/// Deques keep what they hold in place.
struct Table {
  std::mutex mutex;
  std::deque<RegisteredType> types;
  std::map<std::string, RegisteredType*, std::less<>> by_key;
  std::map<const PlaitType*, std::deque<Member>> members;
};

/// Never destroyed, since objects may outlive any static.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

const PlaitType* find_builtin(std::string_view key) {
  for (const PlaitType& type : builtin_types) {
    if (type.key == key) return &type;
  }
  return nullptr;
}

const PlaitType* register_type(const char* key, const PlaitType& parent, size_t size,
                               bool is_definition) {
  if (parent.index != PLAIT_TYPE_OBJECT && parent.index < PLAIT_FIRST_REGISTERED_TYPE) {
    throw ValueError(concat("'", key, "' cannot derive from the built-in '", parent.key, "'"), {});
  }
  const std::scoped_lock lock(table().mutex);
  const auto entry = table().by_key.find(key);
  RegisteredType* type = entry != table().by_key.end() ? entry->second : nullptr;
  if (type == nullptr || type->parent != &parent || type->size != size ||
      (is_definition && type->is_defined)) {
    if (find_builtin(key) || (type != nullptr && type->own_key.starts_with("plait."))) {
      throw ValueError(concat("the type '", key, "' is plait's own"), {});
    }
    const auto index = static_cast<int32_t>(PLAIT_FIRST_REGISTERED_TYPE + table().types.size());
    type = table().by_key[key] = &table().types.emplace_back(key, parent, index, size);
  }
  type->is_defined |= is_definition;
  return type;
}

/// The caller holds the table's mutex.
const std::deque<Member>* members_of(const PlaitType* type) {
  const auto entry = table().members.find(type);
  return entry != table().members.end() ? &entry->second : nullptr;
}

}  // namespace

constinit const PlaitType builtin_types[builtin_count]{
    builtin(PLAIT_TYPE_OBJECT, 0, nullptr, Object::type_key),
    builtin(PLAIT_TYPE_STRING, 1, builtin_types, "plait.String"),
    builtin(PLAIT_TYPE_BYTES, 1, builtin_types, "plait.Bytes"),
    builtin(PLAIT_TYPE_LIST, 1, builtin_types, "plait.List"),
    builtin(PLAIT_TYPE_TUPLE, 2, builtin_types + PLAIT_TYPE_LIST, "plait.Tuple"),
    builtin(PLAIT_TYPE_MAP, 1, builtin_types, "plait.Map"),
    builtin(PLAIT_TYPE_FUNCTION, 1, builtin_types, "plait.Function"),
    builtin(PLAIT_TYPE_ERROR, 1, builtin_types, "plait.Error"),
    builtin(PLAIT_TYPE_ARRAY, 1, builtin_types, "plait.Array"),
    builtin(PLAIT_TYPE_OPAQUE, 1, builtin_types, "plait.Opaque")};

extern "C" {

PlaitError* plait_type_register(const char* key, const PlaitType* parent, size_t size,
                                int is_definition, const PlaitType** result) {
  return capture_error([&] {
    *result = register_type(key, parent != nullptr ? *parent : builtin_types[PLAIT_TYPE_OBJECT],
                            size, is_definition != 0);
  });
}

const PlaitType* plait_type_find(const char* key) {
  if (const PlaitType* type = find_builtin(key)) return type;
  const std::scoped_lock lock(table().mutex);
  const auto entry = table().by_key.find(key);
  return entry != table().by_key.end() ? entry->second : nullptr;
}

PlaitError* plait_type_add_member(const PlaitType* type, const PlaitMember* member) {
  return capture_error([&] {
    if (member->name == nullptr || member->function == nullptr) {
      throw ValueError(concat("a member of '", type->key, "' needs a name and a function"), {});
    }
    const std::scoped_lock lock(table().mutex);
    table().members[type].emplace_back(*member);
  });
}

const PlaitMember* plait_type_member(const PlaitType* type, size_t index) {
  const std::scoped_lock lock(table().mutex);
  const std::deque<Member>* members = members_of(type);
  return members != nullptr && index < members->size() ? &(*members)[index] : nullptr;
}

const PlaitMember* plait_type_find_member(const PlaitType* type, const char* name) {
  const std::scoped_lock lock(table().mutex);
  for (; type != nullptr; type = type->parent) {
    const std::deque<Member>* members = members_of(type);
    if (members == nullptr) continue;
    for (auto member = members->rbegin(); member != members->rend(); ++member) {
      if (member->own_name == name) return &*member;
    }
  }
  return nullptr;
}

}  // extern "C"
}  // namespace plait::ffi
