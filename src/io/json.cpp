/// The only file that includes nlohmann-json, which is slow to compile.
#include "io/json.h"

#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/host.h"

namespace plait::io {
namespace {

using Json = nlohmann::json;

/// The library's explanation, without its error number or its copy of the input, which may be long
/// and need not be text.
std::string_view reason_in(std::string_view message) {
  constexpr std::string_view lead = " - ";
  const size_t start = message.find(lead);
  if (start == std::string_view::npos) return "a number is out of range";
  message.remove_prefix(start + lead.size());
  return message.substr(0, message.find("; last read"));
}

/// Passes the library's events to a reader.
class Relay final : public nlohmann::json_sax<Json> {
 public:
  Relay(std::string_view subject, int max_depth, JsonReader& reader)
      : subject_(subject), max_depth_(max_depth), reader_(reader) {}

  bool null() override { return pass({JsonValue::Null()}); }
  bool boolean(bool flag) override { return pass({flag}); }
  bool number_integer(int64_t number) override { return pass({number}); }
  bool number_float(double number, const std::string& /*text*/) override { return pass({number}); }
  bool string(std::string& text) override { return pass({std::move(text)}); }
  bool binary(binary_t& /*bytes*/) override { return false; }  // Text has none.
  bool start_object(size_t /*size*/) override { return open({JsonValue::Object()}); }
  bool start_array(size_t /*size*/) override { return open({JsonValue::List()}); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool number_unsigned(uint64_t number) override {
    if (number > std::numeric_limits<int64_t>::max()) return pass({static_cast<double>(number)});
    return pass({static_cast<int64_t>(number)});
  }

  bool key(std::string& name) override {
    reader_.key(std::move(name));
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    refuse(position, reason_in(error.what()));
  }

  [[noreturn]] void refuse(size_t position, std::string_view reason) const {
    throw ValueError(subject_, " is not valid JSON, at byte ", position, ": ", reason);
  }

 private:
  bool pass(JsonValue value) {
    poll_interrupt();
    reader_.value(std::move(value));
    return true;
  }

  bool open(JsonValue value) {
    if (++depth_ > max_depth_) {
      throw ValueError(subject_, " is nested more than ", max_depth_, " levels deep");
    }
    return pass(std::move(value));
  }

  bool close() {
    --depth_;
    reader_.close();
    return true;
  }

  std::string_view subject_;
  int max_depth_;
  int depth_ = 0;
  JsonReader& reader_;
};

struct Describe {
  std::string operator()(JsonValue::Null) const { return "null"; }
  std::string operator()(JsonValue::Object) const { return "an object"; }
  std::string operator()(JsonValue::List) const { return "a list"; }
  std::string operator()(const std::string& text) const { return quote(text); }
  std::string operator()(auto simple) const { return Json(simple).dump(); }
};

}  // namespace

std::string describe(const JsonValue& value) { return std::visit(Describe(), value.content); }

void read_json(std::string_view subject, std::string_view text, int max_depth, JsonReader& reader) {
  Relay relay(subject, max_depth, reader);
  // The library would take it for the end, and ignore the rest.
  if (const size_t zero = text.find('\0'); zero != std::string_view::npos) {
    relay.refuse(zero + 1, "a zero byte");
  }
  Json::sax_parse(text, &relay);
}

std::string to_json(std::string_view text) {
  try {
    return Json(text).dump();
  } catch (const Json::type_error&) {
    throw ValueError(quote(text), " is not valid UTF-8");
  }
}

std::string quote(std::string_view text, size_t max_length) {
  const size_t half = max_length / 2;
  const Json shown = text.size() <= max_length
                         ? std::string(text)
                         : concat(text.substr(0, half), "...", text.substr(text.size() - half));
  return shown.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace plait::io
