/// What a kernel takes and returns.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/dtype.h"

namespace plait::kernel {

struct CType {
  enum class Form : uint8_t {
    unknown,  ///< Plait can't pass it.
    value,
    pointer,  ///< To contiguous elements.
    view,     ///< A pointer to a `View`.
  };

  Form form = Form::unknown;
  std::optional<DType> dtype = {};  ///< Nothing for `void`.
  bool is_const = false;            ///< Of what is pointed to.
  bool is_char = false;             ///< Plain `char` stands for bytes of either sign.
  std::string text = {};            ///< As the user wrote it, for messages.
  int lanes = 1;                    ///< More if it points to a GPU's vectors, such as `float4`.

  bool accepts(DType given) const;
};

std::string describe(const CType& type);

/// What a kernel knows as `plait_view_float32` and the like. Its strides count elements.
struct View {
  void* data;
  int64_t ndim;
  const int64_t* shape;
  const int64_t* strides;
};

inline constexpr std::string_view view_prefix = "plait_view_";

/// One of C's own types.
struct BasicType {
  std::string_view spelling;
  std::optional<DType> dtype;
  std::string_view condition = "1";  ///< How the preprocessor can tell that the type exists.
};

/// No two are the same type to a compiler.
std::span<const BasicType> basic_types();

/// Reads a type such as "const float*", with or without a name after it. It knows C's own types,
/// the standard integer types, views, and the names of dtypes. Anything else is `unknown`.
CType parse_type(std::string_view text);

struct Prototype {
  CType result;
  std::vector<CType> parameters;
};

/// What the user says of a function, in the texts that `parse_type` reads.
struct DeclaredTypes {
  std::optional<std::vector<std::string>> parameters = {};
  std::optional<std::string> result = {};
};

/// The prototype to call a function by. What the user declared fills the gaps in what was `found`
/// in the source. Raises TypeError if the two disagree, or if any type is still unknown.
Prototype reconcile(std::string_view name, std::optional<Prototype> found,
                    const DeclaredTypes& declared);

}  // namespace plait::kernel
