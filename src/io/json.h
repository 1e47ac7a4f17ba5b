/// JSON, read as a stream of events so that a format can refuse a bad file at its first wrong
/// value, in no more memory than its good part needs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace plait::io {

/// A value that holds no others, or the start of one that does.
struct JsonValue {
  struct Null {};
  struct Object {};
  struct List {};

  /// Whole numbers that don't fit in 64 signed bits are doubles.
  std::variant<Null, bool, int64_t, double, std::string, Object, List> content;

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(content);
  }

  template <class T>
  T& as() {
    return std::get<T>(content);
  }
};

/// Short enough for a message: `null`, `-1`, `"F32"`, `a list`.
std::string describe(const JsonValue& value);

/// Takes the events of a text in order, and throws to stop.
class JsonReader {
 public:
  virtual ~JsonReader() = default;

  /// The name of the next value in an object. Duplicates are the reader's to find.
  virtual void key(std::string name) = 0;
  virtual void value(JsonValue value) = 0;

  /// The innermost object or list has ended.
  virtual void close() = 0;
};

/// Raises ValueError, calling the text `subject`, for bad syntax, bad UTF-8, or more than
/// `max_depth` objects and lists inside each other. It doesn't recurse, and polls for interrupts.
void read_json(std::string_view subject, std::string_view text, int max_depth, JsonReader& reader);

/// `text` as a JSON string. Raises ValueError unless it is UTF-8.
std::string to_json(std::string_view text);

/// Any bytes as a quoted string that is fit for a message, with the middle left out if it is long.
std::string quote(std::string_view text, size_t max_length = 120);

}  // namespace plait::io
