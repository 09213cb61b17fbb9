// Types and attributes whose syntax we do not know, handled as their text.
#pragma once

#include "core/ir/parametric.h"
#include "core/runtime/memo.h"

namespace ext {

/// Makes the first parameter of `definition` all that follows its name.
void keepAsText(ParametricDefinition &definition);

/// Makes the dialect read a name that it lacks as an opaque type or attribute.
void keepUnknownAsText(PythonDialect &dialect);

/// Reads and writes the members of another dialect's class without their name,
/// which only that dialect's C++ could otherwise do.
class NameStripper {
public:
  /// `name` is as in "#arith.fastmath".
  explicit NameStripper(std::string name) : name(std::move(name)) {}

  /// From the `<`. Null after an error.
  Entity parse(AsmParser &parser);
  /// From `<` to `>`; empty if `entity` is not written so.
  StringRef strip(Entity entity);

private:
  const std::string name;
  Memo<StringAttr, Entity> parsed;
  Memo<Entity, StringAttr> printed;
};

} // namespace ext
