// MLIR's call graph, with the functions that are only declared.
#pragma once

#include "core/support.h"
#include "llvm/ADT/MapVector.h"

namespace ext {

struct Calls {
  /// `root` must be valid.
  explicit Calls(Operation *root);

  struct Function {
    llvm::SetVector<Operation *> callees, callers;
    /// It calls one that has no body, or whose callee is not known.
    bool callsUnknown = false;
  };
  /// In the order of the IR.
  llvm::MapVector<Operation *, Function> functions;
  /// The strongly connected components, callees first.
  std::vector<std::vector<Operation *>> components;
};

} // namespace ext
