// The virtual tables of op definitions, as the Itanium C++ ABI lays them out.
#pragma once

#include "core/support.h"

namespace ext {

/// Tells the classes of definitions apart. MLIR is built without RTTI, and
/// asking for a trait is too slow for each read of a field.
inline void **virtualTableOf(const OperationName::Impl *impl) {
  void **table;
  std::memcpy(&table, static_cast<const void *>(impl), sizeof(table));
  return table;
}

using FoldHook = LogicalResult (*)(OperationName::Impl *, Operation *,
                                   ArrayRef<Attribute>,
                                   SmallVectorImpl<OpFoldResult> &);

/// Makes `hook` the fold of an op that is written in C++. MLIR has no hook
/// between finding an op's constants and folding it, so the definition gets a
/// copy of its table. Needs the GIL; repeating it is harmless.
void replaceFold(OperationName name, FoldHook hook);
/// The fold that `replaceFold` took out of `impl`.
FoldHook originalFoldOf(OperationName::Impl *impl);

} // namespace ext
