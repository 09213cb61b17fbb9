// Stock functions that read through a handle, or hand out a new one.
#include "bindings/guards/guards.h"
#include "bindings/runtime/casters.h"
#include "bindings/runtime/convert.h"

namespace ext {
namespace {

/// Guards all that a class defines itself, but for what reads no IR.
void guardClass(nb::handle cls) {
  static constexpr StringRef harmless[] = {
      "__eq__",   "__hash__", "__new__", "__class_getitem__", "__enter__",
      "__exit__", "context",  "current", "_clear_mlir_module"};
  nb::handle function = irModule().attr("Module").attr("parse").type(),
             method = irModule().attr("Module").attr("dump").type();
  for (nb::handle item : cls.attr("__dict__").attr("items")()) {
    const char *name = nb::borrow<nb::str>(item[0]).c_str();
    nb::handle type = nb::getattr(item[1], "fget", item[1]).type();
    if ((type.is(function) || type.is(method)) &&
        !llvm::is_contained(harmless, name))
      guard(cls, {name});
  }
}

/// The stock hash is of the op's contents, so a key would be lost when its op
/// changes. Neither this nor `==` reads the op, which may have been erased.
nb::object hashOp(const Call &call) {
  py::PyOperation *handle =
      call.all().size() == 1 ? peekOperation(call.args[0]) : nullptr;
  return handle ? nb::int_(size_t(llvm::hash_value(addressOf(*handle))))
                : call.proceed();
}

nb::object compareOps(const Call &call) {
  py::PyOperation *self = peekOperation(call.get(0)),
                  *other = peekOperation(call.get(1));
  return self && other ? nb::bool_(addressOf(*self) == addressOf(*other))
                       : call.proceed();
}

nb::object compareValues(const Call &call) {
  auto *self = peek<py::PyValue>(call.get(0), stock.value),
       *other = peek<py::PyValue>(call.get(1), stock.value);
  return self && other ? nb::bool_(self->get().ptr == other->get().ptr)
                       : call.proceed();
}

/// The stock functions return a decorator, which does the registering.
nb::object registerCaster(const Call &call) {
  nb::object decorator = call.proceed();
  if (!decorator)
    return decorator;
  return nb::cpp_function([decorator](nb::handle caster) {
    llvm::scope_exit forget(forgetCasters);
    return decorator(caster);
  });
}

/// The stock bindings abort if a handle that they take for attached is not.
template <size_t position> nb::object needsParent(const Call &call) {
  for (PyObject *argument : call.all().drop_front(position).take_front())
    if (py::PyOperation *handle = peekOperation(argument);
        handle && handle->isAttached() && !live(*handle)->getParentOp())
      refuse(format("{0} is not in a block", describe(live(*handle))));
  return call.proceed();
}

nb::object compareOrder(const Call &call) {
  Operation *op = toOp(call.get(0), nullptr, Named{"self"}),
            *other = toOp(call.get(1, "other"), nullptr, Named{"the other op"});
  if (!op->getBlock() || op->getBlock() != other->getBlock())
    refuse(format("{0} and {1} are not in the same block", describe(op),
                  describe(other)));
  return call.proceed();
}

// Nearly every program reads these two for each op that it builds. Doing them
// faster than the stock bindings pays for the checks on the builders.

nb::object readResult(const Call &call) {
  py::PyOperation *handle = peekOperation(call.get(0));
  return handle && live(*handle)->getNumResults() == 1
             ? wrapValue(handle->getRef(), live(*handle)->getResult(0))
             : call.proceed();
}

nb::object readType(const Call &call) {
  auto *value = peek<py::PyValue>(call.get(0), stock.value);
  if (!value)
    return call.proceed();
  Type type = live(*value).getType();
  return wrapType(value->getParentOperation()->getContext(), type);
}

/// The stock bindings abort on an integer of more than 64 bits.
nb::object readInteger(const Call &call) {
  auto *handle = peek<py::PyAttribute>(call.get(0), stock.attribute);
  auto attr =
      handle ? dyn_cast<IntegerAttr>(unwrap(handle->get())) : IntegerAttr();
  if (!attr || attr.getValue().getBitWidth() <= 64)
    return call.proceed();
  return toPythonInt(attr.getValue(), !attr.getType().isUnsignedInteger());
}

/// A type, attribute or map is kept in one context, and points to its parts.
nb::object makeUniqued(const Call &call) {
  if (py::PyMlirContext::getLiveCount() < 2)
    return call.proceed();
  Call checked = call;
  checked.checkArguments();
  nb::object result = call.proceed();
  if (result)
    checked.found.add(result);
  return result;
}

nb::object proceed(const Call &call) { return call.proceed(); }

/// The stock `==` raises on None, which is what an optional field may be.
template <Guard otherwise> nb::object compare(const Call &call) {
  return call.numPositional() == 2 && call.args[1] == Py_None ? nb::bool_(false)
                                                              : otherwise(call);
}

void guardConstructors() {
  for (nb::handle item : irModule().attr("__dict__").attr("items")()) {
    auto *type = asType(nb::handle(item[1]));
    if (!PyType_Check(type) ||
        llvm::none_of(
            ArrayRef{stock.type, stock.attribute, classOf<py::PyAffineMap>()},
            [&](PyTypeObject *base) { return PyType_IsSubtype(type, base); }))
      continue;
    for (const char *name :
         {"get", "get_tuple", "get_splat", "get_typed", "__add__"})
      if (PyDict_GetItemString(type->tp_dict, name))
        intercept(nb::borrow<nb::str>(item[0]).c_str(), {name}, makeUniqued);
  }
  intercept("IntegerSet", {"get"}, makeUniqued);
  intercept("Location", {"fused", "name", "callsite"}, makeUniqued);
}

} // namespace

static Exports exports([](nb::module_ &) {
  // An op checks its own handle, and so does all that holds nothing else.
  for (const char *name :
       {"Module", "Value", "OpResult", "BlockArgument", "Block", "BlockList",
        "InsertionPoint", "OperationList", "OpOperandList", "OpResultList",
        "BlockArgumentList", "OpSuccessors", "BlockSuccessors",
        "BlockPredecessors", "OpOperand", "SymbolTable"})
    guardClass(irModule().attr(name));
  nb::module_ rewrite = nb::module_::import_("mlir.rewrite");
  for (const char *name : {"PatternRewriter", "PDLResultList"})
    guardClass(rewrite.attr(name));
  guard("Module", {"__hash__"});
  guard("InferShapedTypeOpInterface", {"inferReturnTypeComponents"});

  intercept("_OperationBase", {"result"}, readResult);
  intercept("Value", {"type"}, readType);
  intercept("_OperationBase", {"__hash__"}, hashOp);
  intercept("_OperationBase", {"__eq__"}, compare<compareOps>);
  for (const char *name :
       {"AffineExpr", "AffineMap", "Attribute", "Block", "IntegerSet",
        "Location", "Module", "Region", "TypeID"})
    intercept(name, {"__eq__"}, compare<proceed>);
  intercept("Value", {"__eq__"}, compare<compareValues>);
  guard(nb::module_::import_("mlir._mlir_libs._mlir"),
        {"register_type_caster", "register_value_caster"}, registerCaster);
  guard("_OperationBase", {"is_before_in_block"}, compareOrder);
  guard("Block", {"region"}, [](const Call &call) {
    toPlacedBlock(call.get(0), nullptr, Named{"self"});
    return call.proceed();
  });
  guard("Operation", {"block"}, needsParent<0>);
  guard("InsertionPoint", {"after"}, needsParent<0>);
  guard("InsertionPoint", {"__init__"}, [](const Call &call) {
    nb::object result = needsParent<1>(call);
    pinHandles(call.get(0));
    return result;
  });

  intercept("IntegerAttr", {"value", "__int__"}, readInteger);
  guardConstructors();
});

} // namespace ext
