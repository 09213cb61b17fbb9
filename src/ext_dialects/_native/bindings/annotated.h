// Python objects that say in the generated stubs what they should be. They
// check nothing, so that a function can give its own error for a wrong one.
#pragma once

#include "mlir/Bindings/Python/Nanobind.h"

#define EXT_ANNOTATED(Class, annotation)                                       \
  struct Class : nanobind::object {                                            \
    NB_OBJECT_DEFAULT(Class, object, annotation, bool)                         \
    Class(nanobind::object value) : object(std::move(value)) {}                \
  };

#define EXT_OP "mlir.ir.Operation | mlir.ir.OpView"
#define EXT_VALUE "mlir.ir.Value[typing.Any]"
#define EXT_ITERABLE(item) "collections.abc.Iterable[" item "]"

namespace ext {

EXT_ANNOTATED(AnyObject, "typing.Any")
EXT_ANNOTATED(Function, "collections.abc.Callable[..., object]")
EXT_ANNOTATED(OpObject, EXT_OP)
EXT_ANNOTATED(OpViewObject, "mlir.ir.OpView")
EXT_ANNOTATED(ValueObject, EXT_VALUE)
EXT_ANNOTATED(BlockObject, "mlir.ir.Block")
EXT_ANNOTATED(RegionObject, "mlir.ir.Region")
EXT_ANNOTATED(TypeObject, "mlir.ir.Type")
EXT_ANNOTATED(AttributeObject, "mlir.ir.Attribute")
EXT_ANNOTATED(ContextObject, "mlir.ir.Context")

template <typename T> using ListOf = nanobind::typed<nanobind::list, T>;

} // namespace ext
