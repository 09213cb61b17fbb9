// The stock classes that are views of an op or a block, such as `operands`.
#pragma once

#include "bindings/compat/stock_members.h"
#include "bindings/handles/handles.h"

namespace ext {

/// Raises unless the list has such an item, and the op still does.
template <typename List> void checkIndex(List &list, Py_ssize_t index);

} // namespace ext
