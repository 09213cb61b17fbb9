// The version of a dialect in bytecode, and upgrading what older ones wrote.
#pragma once

#include "core/support.h"
#include "mlir/IR/BuiltinOps.h"

namespace ext {

class PythonDialect;

/// Brings the IR in the op up to date from that version.
using UpgradeFn = std::function<LogicalResult(Operation *, uint64_t)>;

/// Has bytecode record the version, and every parameter of the dialect's types
/// and attributes, so that no change to a format or a default misreads them.
void setVersion(PythonDialect &dialect, uint64_t version, UpgradeFn upgrade);

/// Reads bytecode with `parse`, which must not verify. Old types and attributes
/// need not fit their definitions until they have been upgraded, and IR with no
/// version is upgraded from 0. Needs a current Run.
OwningOpRef<ModuleOp>
readAndUpgrade(bool verify, function_ref<OwningOpRef<ModuleOp>()> parse);

/// Emits an error if a type or attribute of ours in `root` breaks its
/// definition.
LogicalResult verifyParameters(Operation *root);

} // namespace ext
