#include "bindings/runtime/convert.h"

#include "bindings/handles/ownership.h"
#include "bindings/runtime/callback.h"
#include "bindings/runtime/casters.h"
#include "core/ir/dialect.h"
#include "mlir-c/Bindings/Python/Interop.h"

namespace ext {
namespace {

PyTypeObject *classIn(const CallbackRef &pythonClass) {
  return asType(pythonClass->get());
}

} // namespace

nb::object wrapOp(py::PyOperationRef handle) {
  Operation *op = live(*handle.get());
  PyTypeObject *type = stock.opView;
  if (DynamicOpDefinition *definition = DynamicOpDefinition::lookup(op)) {
    type = classIn(definition->pythonClass);
  } else if (op->isRegistered()) {
    auto known =
        py::PyGlobals::get().lookupOperationClass(op->getName().getStringRef());
    if (known && PyType_Check(known->ptr()))
      type = asType(known->ptr());
    if (type->tp_new != stock.opView->tp_new)
      return handle->createOpView();
  }
  return instantiate<py::PyOpView>(type, handle.releaseObject());
}

nb::object wrapAsStock(py::PyOperationRef handle) {
  return live(*handle.get())->isRegistered() ? wrapOp(std::move(handle))
                                             : handle->createOpView();
}

nb::object wrapValue(py::PyOperationRef owner, Value value) {
  nb::object object =
      isa<OpResult>(value)
          ? instantiate<py::PyOpResult>(stock.opResult, std::move(owner),
                                        wrap(value))
          : instantiate<py::PyBlockArgument>(stock.blockArgument,
                                             std::move(owner), wrap(value));
  if (!isa<OpResult>(value))
    pin(*nb::inst_ptr<py::PyValue>(object));
  nb::object caster = valueCasterOf(value.getType());
  return caster ? caster(object) : object;
}

Operation *parentOfHandle(Value value) {
  if (!value)
    raiseErased("operand");
  if (Operation *owner = ownerOf(value))
    return owner;
  // A conversion takes a block out of its op before it replaces the arguments.
  return DriverScope::current() ? DriverScope::current()->root
                                : topLevelOp(*value.user_begin());
}

nb::object wrapValue(ContextRef &context, Value value, nb::handle keepAlive) {
  return wrapValue(handleFor(context, parentOfHandle(value), keepAlive), value);
}

nb::list wrapValues(ContextRef &context, ValueRange values,
                    nb::handle keepAlive) {
  nb::list list;
  for (Value value : values)
    list.append(wrapValue(context, value, keepAlive));
  return list;
}

nb::object wrapBlock(ContextRef &context, Block *block) {
  nb::object object = instantiate<py::PyBlock>(
      stock.block, handleFor(context, block->getParentOp()), wrap(block));
  pin(*nb::inst_ptr<py::PyBlock>(object));
  return object;
}

nb::object wrapType(ContextRef &context, Type type) {
  if (ParametricDefinition *definition = ParametricDefinition::lookup(type))
    return instantiate<py::PyType>(classIn(definition->pythonClass), context,
                                   wrap(type));
  if (PyTypeObject *cls = commonClassOf(type.getTypeID(), type.getDialect()))
    return instantiate<py::PyType>(cls, context, wrap(type));
  return py::PyType(context, wrap(type)).maybeDownCast();
}

nb::list wrapTypes(ContextRef &context, TypeRange types) {
  nb::list list;
  for (Type type : types)
    list.append(wrapType(context, type));
  return list;
}

nb::object toPythonInt(const APInt &number, bool isSigned) {
  if (isSigned && number.isSignedIntN(64))
    return checked(PyLong_FromLongLong(number.getSExtValue()));
  return checked(PyLong_FromString(llvm::toString(number, 16, isSigned).c_str(),
                                   nullptr, 16));
}

nb::object wrapAttr(ContextRef &context, Attribute attr) {
  if (!attr)
    return nb::none();
  if (ParametricDefinition *definition = ParametricDefinition::lookup(attr))
    return instantiate<py::PyAttribute>(classIn(definition->pythonClass),
                                        context, wrap(attr));
  if (PyTypeObject *type = commonClassOf(attr.getTypeID(), attr.getDialect());
      type && !isa<BoolAttr>(attr))
    return instantiate<py::PyAttribute>(type, context, wrap(attr));
  // The stock bindings raise rather than choose a class for these.
  if (auto elements = dyn_cast<DenseIntOrFPElementsAttr>(attr);
      elements && isa<ComplexType>(elements.getElementType()))
    return irModule().attr("DenseElementsAttr")(
        py::PyAttribute(context, wrap(attr)));
  return py::PyAttribute(context, wrap(attr)).maybeDownCast();
}

nb::object wrapEntity(ContextRef &context, Entity entity) {
  auto type = dyn_cast<Type>(entity);
  return type ? wrapType(context, type)
              : wrapAttr(context, cast<Attribute>(entity));
}

nb::object wrapLocation(ContextRef &context, Location location) {
  return instantiate<py::PyLocation>(stock.location, context, wrap(location));
}

void raiseWrongType(What what, StringRef expected, nb::handle found) {
  raise(PyExc_TypeError, format("{0} must be {1}, but got {2}", what(),
                                expected, typeNameOf(found)));
}

void checkContext(What what, MLIRContext *found, MLIRContext *expected) {
  if (expected && found != expected)
    refuse(what() + " belongs to a different Context");
}

py::PyOperationRef toHandle(nb::handle object, What what) {
  if (auto *module = peek<py::PyModule>(object, stock.module))
    return newHandle(module->getContext(), live(*module), object);
  py::PyOperation *handle = peekOperation(object);
  if (!handle)
    raiseWrongType(what, "an op", object);
  live(*handle);
  return handle->getRef();
}

Operation *toOp(nb::handle object, MLIRContext *context, What what) {
  py::PyOperation *handle = peekOperation(object);
  Operation *op = live(handle ? *handle : *toHandle(object, what).get());
  if (context)
    checkContext(what, op->getContext(), context);
  return op;
}

llvm::SmallPtrSet<Operation *, 4> toOps(nb::handle object, MLIRContext *context,
                                        What what) {
  llvm::SmallPtrSet<Operation *, 4> ops;
  auto add = [&](nb::handle op) { ops.insert(toOp(op, context, what)); };
  if (peekOperation(object))
    add(object);
  else
    forEachItem(object, what, "an op or a sequence of ops", add);
  return ops;
}

Value toValue(nb::handle object, MLIRContext *context, What what) {
  Value value;
  if (auto *handle = peek<py::PyValue>(object, stock.value)) {
    value = live(*handle);
  } else if (py::PyOperation *handle = peekOperation(object)) {
    Operation *op = live(*handle);
    if (op->getNumResults() != 1)
      refuse(format("{0} must be one value, but got '{1}', which has {2}",
                    what(), op->getName(),
                    counted(op->getNumResults(), "result")));
    value = op->getResult(0);
  } else if (nb::isinstance<py::PyOpResultList>(object) &&
             nb::len(object) == 1) {
    return toValue(object[0], context, what);
  } else {
    raiseWrongType(what, "a Value or an op with one result", object);
  }
  checkContext(what, value.getContext(), context);
  return value;
}

void appendValues(nb::handle object, MLIRContext *context, What what,
                  SmallVectorImpl<Value> &values) {
  if (peek<py::PyValue>(object, stock.value))
    return values.push_back(toValue(object, context, what));
  if (peekOperation(object))
    return llvm::append_range(values,
                              toOp(object, context, what)->getResults());
  forEachItem(object, what, "a sequence of values", [&](nb::handle item) {
    values.push_back(toValue(item, context, what));
  });
}

Block *toBlock(nb::handle object, MLIRContext *context, What what) {
  auto *block = peek<py::PyBlock>(object, stock.block);
  if (!block)
    raiseWrongType(what, "a Block", object);
  checkContext(what, unwrapContext(block->getParentOperation()->getContext()),
               context);
  return live(*block);
}

Block *toPlacedBlock(nb::handle object, MLIRContext *context, What what) {
  Block *block = toBlock(object, context, what);
  if (!block->getParentOp())
    refuse("the conversion has replaced this block");
  return block;
}

Region *toRegion(nb::handle object, MLIRContext *context, What what) {
  auto *region = peek<py::PyRegion>(object, stock.region);
  if (!region)
    raiseWrongType(what, "a Region", object);
  checkContext(what, unwrapContext(region->getParentOperation()->getContext()),
               context);
  return live(*region);
}

Type toType(nb::handle object, MLIRContext *context, What what) {
  auto *type = peek<py::PyType>(object, stock.type);
  if (!type)
    raiseWrongType(what, "a Type", object);
  checkContext(what, unwrapContext(type->getContext()), context);
  return unwrap(type->get());
}

void appendTypes(nb::handle object, MLIRContext *context, What what,
                 SmallVectorImpl<Type> &types) {
  auto add = [&](nb::handle item) {
    types.push_back(toType(item, context, what));
  };
  if (peek<py::PyType>(object, stock.type))
    add(object);
  else
    forEachItem(object, what, "a Type or a sequence of types", add);
}

Entity peekEntity(nb::handle object, MLIRContext *context, What what) {
  if (auto *attr = peek<py::PyAttribute>(object, stock.attribute)) {
    checkContext(what, unwrapContext(attr->getContext()), context);
    return toEntity(unwrap(attr->get()));
  }
  return peek<py::PyType>(object, stock.type)
             ? Entity(toType(object, context, what))
             : Entity();
}

PassManager &toPassManager(nb::handle object) {
  void *manager =
      mlirPythonCapsuleToPassManager(object.attr("_CAPIPtr").ptr()).ptr;
  if (!manager)
    throw nb::python_error();
  return *static_cast<PassManager *>(manager);
}

void forEachItem(nb::handle object, What what, StringRef expected,
                 function_ref<void(nb::handle)> visit) {
  PyObject *raw = object.ptr();
  if (PyUnicode_Check(raw) ||
      (!Py_TYPE(raw)->tp_iter && !PySequence_Check(raw)))
    raiseWrongType(what, expected, object);
  // All items first: making one may run code that erases what another names.
  for (nb::handle item :
       nb::steal<nb::tuple>(checked(PySequence_Tuple(raw)).release()))
    visit(item);
}

} // namespace ext
