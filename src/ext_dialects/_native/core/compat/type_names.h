// Gives a class the TypeID that MLIR has for it, even if another compiler built
// MLIR. This must come before MLIR's other headers.
//
// Most TypeIDs are looked up by the compiler's own spelling of the class, and
// GCC and Clang spell every trait differently. MLIR's wheels are built by GCC
// on Linux, and by Clang on macOS.
#pragma once

#include "mlir/Support/TypeID.h"

namespace ext {

/// Whether this module and MLIR agree on the TypeIDs of traits.
bool sharesTraitsWithMLIR();

/// The TypeID of the class that Clang calls `name`.
mlir::TypeID typeIDOfClangName(llvm::StringRef name);

} // namespace ext

#ifdef __clang__
namespace mlir::detail {

/// For each class that does not declare a TypeID of its own.
template <typename T>
class TypeIDResolver<
    T, std::enable_if_t<!InlineTypeIDResolver::has_resolve_typeid<T>::value>> {
public:
  static TypeID resolveTypeID() {
    static_assert(is_fully_resolved<T>(), "a TypeID needs a complete class");
    static TypeID id = ext::typeIDOfClangName(llvm::getTypeName<T>());
    return id;
  }
};

} // namespace mlir::detail
#endif
