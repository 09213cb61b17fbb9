// Insertion points, and the default one of a pattern.
//
// A pattern's InsertionPoint follows the matched op as that is moved or erased.
// It is brought up to date only when stock code is about to read it.
#pragma once

#include "bindings/runtime/callback.h"

namespace ext {

nb::object takeInsertionPoint(CallbackFrame &frame);
void returnInsertionPoint(CallbackFrame &frame);

/// Where `point` inserts now. Raises if that place has been erased.
OpBuilder::InsertPoint resolve(py::PyInsertionPoint &point);
/// Makes the members of `point` say what `resolve` does.
void refresh(py::PyInsertionPoint &point);

/// Inserts a detached op, or raises and leaves it detached.
void insertAt(py::PyInsertionPoint &point, Operation *op);

/// Tells the driver of an op that was just inserted, if a pattern did that.
void announceInserted(Operation *op);

} // namespace ext
