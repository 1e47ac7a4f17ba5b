/// GPU source for element-wise operations and reductions that are not in the table.
#pragma once

#include <span>
#include <string>

#include "backend/gpu/elements/elements.h"

namespace plait::gpu {

/// `ElementSource` hands an unlisted operation to the one of these that is attached to it.
class CustomSource {
 public:
  CustomSource() = default;
  CustomSource(const CustomSource&) = delete;
  CustomSource& operator=(const CustomSource&) = delete;
  virtual ~CustomSource() = default;

  /// An element-wise operation's result, or a reduction's fold of two operands, all in computed
  /// types. What it calls goes to `source.define`, under a name that is the same in every process.
  virtual std::string expression(ElementSource& source,
                                 std::span<const std::string> operands) const = 0;

  /// Of a reduction, whose accumulator has the type of its input.
  virtual std::string identity(ElementSource& source) const = 0;
};

/// Both must last as long as the process. Needs the engine lock.
void attach_source(const Op& op, const CustomSource& source);

/// Null if none is attached.
const CustomSource* attached_source(const Op& op);

}  // namespace plait::gpu
