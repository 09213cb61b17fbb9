#include "bindings/guards/arguments.h"

#include "bindings/handles/ownership.h"
#include "bindings/runtime/insertion.h"
#include "mlir/CAPI/AffineExpr.h"
#include "mlir/CAPI/AffineMap.h"
#include "mlir/CAPI/IntegerSet.h"

namespace ext {
namespace {

auto &handleClasses = *new DenseMap<PyTypeObject *, HandleClass>;

/// Null unless `object` is a constructed instance of one.
const HandleClass *findClass(nb::handle object) {
  PyTypeObject *type = Py_TYPE(object.ptr());
  if (!PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE))
    return nullptr;
  while (type->tp_base != &PyBaseObject_Type)
    type = type->tp_base;
  auto it = handleClasses.find(type);
  return it != handleClasses.end() && nb::inst_ready(object) ? &it->second
                                                             : nullptr;
}

MLIRContext *checkOperation(nb::handle object, Arguments &) {
  py::PyOperation &handle =
      nb::inst_ptr<py::PyOperationBase>(object)->getOperation();
  // It may have been inserted through another handle.
  if (live(handle)->getBlock() && !handle.isAttached())
    handle.setAttached();
  return unwrapContext(handle.getContext());
}

template <typename T> MLIRContext *checkPart(nb::handle object, Arguments &) {
  T &handle = *nb::inst_ptr<T>(object);
  live(handle);
  return contextOf(handle.getParentOperation());
}

MLIRContext *checkInsertionPoint(nb::handle object, Arguments &found) {
  auto &point = *nb::inst_ptr<py::PyInsertionPoint>(object);
  refresh(point);
  found.insertionPoint = &point;
  return contextOf(point.getBlock().getParentOperation());
}

/// The stock wrapper may name the context that was current, and not its own.
template <typename T, bool Arguments::*seen = nullptr>
MLIRContext *checkUniqued(nb::handle object, Arguments &found) {
  if constexpr (seen != nullptr)
    found.*seen = true;
  return unwrap(nb::inst_ptr<T>(object)->get()).getContext();
}

template <typename T> void pinAs(nb::handle object) {
  pin(*nb::inst_ptr<T>(object));
}

} // namespace

void Arguments::add(nb::handle object, unsigned depth) {
  PyObject *raw = object.ptr();
  if (raw == Py_None)
    return;
  if (const HandleClass *handleClass = findClass(object))
    return join(handleClass->check(object, *this), Py_TYPE(raw)->tp_name);
  // A builder's operands are a list of groups.
  if (depth == 2 || PyUnicode_Check(raw) || PyBytes_Check(raw))
    return;
  if (PyList_Check(raw) || PyTuple_Check(raw)) {
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(raw); ++i)
      add(PySequence_Fast_GET_ITEM(raw, i), depth + 1);
  } else if (PyDict_Check(raw)) {
    PyObject *value;
    for (Py_ssize_t i = 0; PyDict_Next(raw, &i, nullptr, &value);)
      add(value, 2);
  } else if (PySequence_Check(raw) && !PyObject_CheckBuffer(raw) &&
             Py_TYPE(raw)->tp_as_sequence->sq_length) {
    for (nb::handle item : object)
      add(item, depth + 1);
  }
}

void Arguments::join(MLIRContext *other, const char *what) {
  if (other && context && other != context)
    refuse(format("the {0} belongs to a different Context than the other "
                  "arguments; to move IR between contexts, print and parse it",
                  StringRef(what).drop_front(StringRef(what).rfind('.') + 1)));
  context = other ? other : context;
}

void pinHandles(nb::handle object) {
  if (const HandleClass *handleClass = findClass(object)) {
    if (handleClass->pin)
      handleClass->pin(object);
  } else if (PyList_CheckExact(object.ptr())) {
    for (nb::handle item : nb::borrow<nb::list>(object))
      pinHandles(item);
  }
}

void addHandleClass(PyTypeObject *type, HandleClass handleClass) {
  handleClasses[type] = handleClass;
}

static Exports exports([](nb::module_ &) {
  addHandleClass(classOf<py::PyOperationBase>(), {checkOperation});
  addHandleClass(stock.value, {checkPart<py::PyValue>, pinAs<py::PyValue>});
  addHandleClass(stock.block, {checkPart<py::PyBlock>, pinAs<py::PyBlock>});
  addHandleClass(stock.region, {checkPart<py::PyRegion>});
  addHandleClass(stock.insertionPoint,
                 {checkInsertionPoint, [](nb::handle object) {
                    pin(nb::inst_ptr<py::PyInsertionPoint>(object)->getBlock());
                  }});
  addHandleClass(
      stock.module,
      {[](nb::handle object, Arguments &) {
         return live(*nb::inst_ptr<py::PyModule>(object))->getContext();
       },
       pinAs<py::PyModule>});
  addHandleClass(stock.type, {checkUniqued<py::PyType, &Arguments::hasType>});
  addHandleClass(classOf<py::PyAffineExpr>(), {checkUniqued<py::PyAffineExpr>});
  addHandleClass(classOf<py::PyAffineMap>(), {checkUniqued<py::PyAffineMap>});
  addHandleClass(classOf<py::PyIntegerSet>(), {checkUniqued<py::PyIntegerSet>});
  addHandleClass(stock.attribute, {checkUniqued<py::PyAttribute>});
  addHandleClass(stock.location,
                 {checkUniqued<py::PyLocation, &Arguments::hasLocation>});
});

} // namespace ext
