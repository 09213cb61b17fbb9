// What every file of the core needs; also its precompiled header.
#pragma once

// It changes what the headers below mean.
#include "core/compat/type_names.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace ext {
using namespace ::mlir;

std::string substitute(StringRef pattern, ArrayRef<std::string> arguments);

template <typename T> std::string printed(const T &value) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << value;
  return text;
}

/// Fills in "{0}", "{1}" and so on. llvm::formatv does not link with RTTI on.
template <typename... Args>
std::string format(StringRef pattern, const Args &...arguments) {
  return substitute(pattern, {printed(arguments)...});
}

/// An enum that keeps the names of its enumerators, so that `bindEnum` can give
/// it to Python.
#define EXT_ENUM(Name, ...)                                                    \
  enum class Name { __VA_ARGS__ };                                             \
  constexpr const char *enumeratorsOf(Name) { return #__VA_ARGS__; }

/// A Python object that a context owns. Opaque to the core.
class Callback;
using CallbackRef = std::shared_ptr<Callback>;

/// Rejects a call from Python with a ValueError. Never call it below an MLIR
/// frame.
[[noreturn]] void refuse(const std::string &message);

/// The same TypeID for the same kind and name in every context, as C++ classes
/// have. That keeps the stock bindings' process-wide tables from growing.
TypeID internTypeID(StringRef kind, StringRef name);

/// "1 result", "2 results".
std::string counted(size_t count, StringRef noun);

/// "'demo.add' at loc(...)", for messages.
std::string describe(OperationName name, Location location);
inline std::string describe(Operation *op) {
  return describe(op->getName(), op->getLoc());
}

/// The outermost op around `op`, or `op` itself.
inline Operation *topLevelOp(Operation *op) {
  while (Operation *parent = op->getParentOp())
    op = parent;
  return op;
}

/// How many ops are around `op`.
inline size_t depthOf(Operation *op) {
  size_t depth = 0;
  while ((op = op->getParentOp()))
    ++depth;
  return depth;
}

/// The op that defines `value`, or that holds the block that does.
inline Operation *ownerOf(Value value) {
  if (Operation *op = value.getDefiningOp())
    return op;
  return cast<BlockArgument>(value).getOwner()->getParentOp();
}

/// Visits `root` and all ops in it, parents first, with no recursion.
void forEachOp(Operation *root, function_ref<void(Operation *)> visit);

} // namespace ext
