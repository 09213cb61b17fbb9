// The size and alignment of types defined in Python.
#pragma once

#include "core/support.h"

namespace ext {

/// Every such type gets the interface, since MLIR aborts if it asks one that
/// has none. The run fails instead if the type's definition has no `layoutFn`.
void addDataLayoutInterface(detail::InterfaceMap &interfaces);

} // namespace ext
