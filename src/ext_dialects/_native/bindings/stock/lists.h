// The stock classes that are views of an op or a block, such as `operands`.
#pragma once

#include "bindings/stock/handles.h"

namespace ext {

/// The handle on the op that such a view holds.
py::PyOperationRef &holderOf(py::PyOpAttributeMap &);
py::PyOperationRef &holderOf(py::PyOpOperandList &);
py::PyOperationRef &holderOf(py::PyOpSuccessors &);
py::PyOperationRef &holderOf(py::PyBlockList &);
py::PyOperationRef &holderOf(py::PyOperationList &);

/// Raises unless the list has such an item, and the op still does.
template <typename List> void checkIndex(List &list, Py_ssize_t index);

MlirRegion &regionOf(py::PyBlockList &);
MlirBlock &blockOf(py::PyOperationList &);

} // namespace ext
