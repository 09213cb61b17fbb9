// MLIR's objects to and from the stock Python classes.
#pragma once

#include "bindings/handles/handles.h"
#include "core/ir/constraint.h"

namespace mlir {
class PassManager;
}

namespace ext {

/// An op as an instance of its own class; a plain OpView if it is unregistered.
nb::object wrapOp(py::PyOperationRef handle);
inline nb::object wrapOp(ContextRef &context, Operation *op,
                         nb::handle keepAlive = {}) {
  return wrapOp(handleFor(context, op, keepAlive));
}
/// The same, but the stock table of classes decides for an unregistered op.
nb::object wrapAsStock(py::PyOperationRef handle);
/// The op that a handle on `value` holds.
Operation *parentOfHandle(Value value);
nb::object wrapValue(py::PyOperationRef owner, Value value);
nb::object wrapValue(ContextRef &context, Value value,
                     nb::handle keepAlive = {});
nb::list wrapValues(ContextRef &context, ValueRange values,
                    nb::handle keepAlive = {});
nb::object wrapBlock(ContextRef &context, Block *block);
nb::object wrapType(ContextRef &context, Type type);
nb::list wrapTypes(ContextRef &context, TypeRange types);
nb::object toPythonInt(const APInt &number, bool isSigned);
/// None for a null attribute.
nb::object wrapAttr(ContextRef &context, Attribute attr);
nb::object wrapEntity(ContextRef &context, Entity entity);
nb::object wrapLocation(ContextRef &context, Location location);

/// Names the argument being converted; called only for an error.
using What = function_ref<std::string()>;
/// For `What`s that are plain text.
struct Named {
  const char *text;
  std::string operator()() const { return text; }
};

[[noreturn]] void raiseWrongType(What what, StringRef expected,
                                 nb::handle found);
void checkContext(What what, MLIRContext *found, MLIRContext *expected);

// Each raises if `object` is of another class, erased, or from another context.
// A null `context` accepts any.

/// From an op or a Module.
py::PyOperationRef toHandle(nb::handle object, What what);
Operation *toOp(nb::handle object, MLIRContext *context, What what);
/// From an op or an iterable of them.
llvm::SmallPtrSet<Operation *, 4> toOps(nb::handle object, MLIRContext *context,
                                        What what);
/// From a value or an op with one result.
Value toValue(nb::handle object, MLIRContext *context, What what);
/// From a value, an op's results, or an iterable of what `toValue` takes.
void appendValues(nb::handle object, MLIRContext *context, What what,
                  SmallVectorImpl<Value> &values);
Block *toBlock(nb::handle object, MLIRContext *context, What what);
/// Also refuses one that a conversion has taken out of its op.
Block *toPlacedBlock(nb::handle object, MLIRContext *context, What what);
Region *toRegion(nb::handle object, MLIRContext *context, What what);
Type toType(nb::handle object, MLIRContext *context, What what);
/// From a type or an iterable of them.
void appendTypes(nb::handle object, MLIRContext *context, What what,
                 SmallVectorImpl<Type> &types);
/// From a type or an attribute; null for anything else.
Entity peekEntity(nb::handle object, MLIRContext *context, What what);

PassManager &toPassManager(nb::handle object);

/// Calls `visit` on each item of an iterable other than a string.
void forEachItem(nb::handle object, What what, StringRef expected,
                 function_ref<void(nb::handle)> visit);

} // namespace ext
