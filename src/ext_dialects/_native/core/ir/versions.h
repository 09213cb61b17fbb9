// The version of a dialect in bytecode, and upgrading what older ones wrote.
#pragma once

#include "core/support.h"
#include "mlir/IR/BuiltinOps.h"

namespace ext {

class PythonDialect;

struct Versioning {
  uint64_t current;
  /// Brings the IR in the op up to date from that version. May be null.
  std::function<LogicalResult(Operation *, uint64_t)> upgrade;
  /// Lower for a dialect that another depends on, which is upgraded first.
  unsigned rank;
};

/// For a dialect with a version, bytecode records that, and every parameter of
/// its types and attributes, so that no change to a format or a default
/// misreads them. Those of other dialects are text, unless that would lose
/// something.
std::unique_ptr<DialectInterface> makeBytecodeInterface(PythonDialect &dialect);

/// Whether a type or attribute of the dialect must now print with its version:
/// MLIR writes what holds it to bytecode as text, and does not look inside.
bool printsVersion(const PythonDialect &dialect);

/// Notes that the IR being read has that version. Returns why it cannot be
/// read, if so.
std::string acceptVersion(PythonDialect &dialect, uint64_t saved);

/// The dialects with a version that `root` uses.
SmallVector<PythonDialect *, 2> findVersioned(Operation *root);

/// Reads bytecode with `parse`, which must not verify. Old types and attributes
/// need not fit their definitions until they have been upgraded, and IR with no
/// version is upgraded from 0. Needs a current Run.
OwningOpRef<ModuleOp>
readAndUpgrade(bool verify, function_ref<OwningOpRef<ModuleOp>()> parse);

} // namespace ext
