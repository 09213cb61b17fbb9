// Stock functions that read through a handle, or hand out a new one.
#include "bindings/runtime/insertion.h"
#include "bindings/stock/guards.h"
#include "bindings/stock/handles.h"

namespace ext {

using OperandSlice = ::mlir::Sliceable<py::PyOpOperandList, py::PyValue>;
EXT_PRIVATE_MEMBER(ownerOfOperands, py::PyOpOperandList, py::PyOperationRef,
                   operation)
EXT_PRIVATE_MEMBER(sliceStart, OperandSlice, intptr_t, startIndex)
EXT_PRIVATE_MEMBER(sliceStep, OperandSlice, intptr_t, step)

namespace {

void checkArgument(nb::handle object, py::PyInsertionPoint *&insertionPoint,
                   unsigned depth) {
  PyObject *raw = object.ptr();
  if (PyList_CheckExact(raw) || PyTuple_CheckExact(raw)) {
    // A builder's operands are a list of groups.
    for (Py_ssize_t i = 0; depth < 2 && i < PySequence_Fast_GET_SIZE(raw); ++i)
      checkArgument(PySequence_Fast_GET_ITEM(raw, i), insertionPoint,
                    depth + 1);
  } else if (!nb::inst_check(object)) {
    return;
  } else if (auto *value = peek<py::PyValue>(object, stock.value)) {
    live(*value);
  } else if (py::PyOperation *handle = peekOperation(object)) {
    live(*handle);
  } else if (auto *block = peek<py::PyBlock>(object, stock.block)) {
    live(*block);
  } else if (auto *region = peek<py::PyRegion>(object, stock.region)) {
    live(*region);
  } else if (auto *point =
                 peek<py::PyInsertionPoint>(object, stock.insertionPoint)) {
    refresh(*(insertionPoint = point));
  }
}

void trackIn(nb::handle object) {
  if (py::PyOperation *handle = peekOperation(object)) {
    track(*handle);
  } else if (auto *value = peek<py::PyValue>(object, stock.value)) {
    track(*value->getParentOperation().get());
  } else if (auto *block = peek<py::PyBlock>(object, stock.block)) {
    track(*block->getParentOperation().get());
  } else if (auto *point =
                 peek<py::PyInsertionPoint>(object, stock.insertionPoint)) {
    track(*point->getBlock().getParentOperation().get());
    if (auto &before = point->getRefOperation())
      track(*before->get());
  }
}

nb::object read(const Call &call) {
  checkArguments(call);
  return tracked(call.proceed());
}

nb::object handOut(const Call &call) { return tracked(call.proceed()); }

/// The stock bindings abort on an integer of more than 64 bits.
nb::object readInteger(const Call &call) {
  auto *handle = peek<py::PyAttribute>(call.get(0), stock.attribute);
  auto attr =
      handle ? dyn_cast<IntegerAttr>(unwrap(handle->get())) : IntegerAttr();
  if (!attr || attr.getValue().getBitWidth() <= 64)
    return call.proceed();
  std::string digits =
      llvm::toString(attr.getValue(), 16, !attr.getType().isUnsignedInteger());
  return checked(PyLong_FromString(digits.c_str(), nullptr, 16));
}

/// Indexing goes through raw slots, which let C++ exceptions escape.
template <typename List> void guardIndexing() {
  auto *type = reinterpret_cast<PyTypeObject *>(nb::type<List>().ptr());
  static ssizeargfunc item = type->tp_as_sequence->sq_item;
  static binaryfunc subscript = type->tp_as_mapping->mp_subscript;
  static auto check = [](PyObject *list) {
    if constexpr (std::is_same_v<List, py::PyOpOperandList>)
      checkedOwner(*nb::inst_ptr<List>(list));
  };
  type->tp_as_sequence->sq_item = [](PyObject *list, Py_ssize_t index) {
    return slotResult([&] {
      check(list);
      return tracked(nb::steal(item(list, index)));
    });
  };
  type->tp_as_mapping->mp_subscript = [](PyObject *list, PyObject *key) {
    return slotResult([&] {
      check(list);
      return tracked(nb::steal(subscript(list, key)));
    });
  };
}

} // namespace

py::PyInsertionPoint *checkArguments(const Call &call) {
  py::PyInsertionPoint *insertionPoint = nullptr;
  for (PyObject *argument : call.all())
    checkArgument(argument, insertionPoint, 0);
  return insertionPoint;
}

Operation *checkedOwner(py::PyOpOperandList &list) {
  Operation *op = live(*ownerOfOperands(list).get());
  intptr_t last = sliceStart(list) + (list.size() - 1) * sliceStep(list);
  if (list.size() != 0 &&
      std::max(sliceStart(list), last) >= op->getNumOperands())
    raise(PyExc_RuntimeError,
          format("{0} has fewer operands than when this list was made",
                 describe(op)));
  return op;
}

nb::object tracked(nb::object result) {
  if (result)
    trackIn(result);
  return result;
}

void guardReads() {
  guard("Value",
        {"type", "uses", "owner", "location", "maybe_downcast", "_CAPIPtr"},
        read);
  guard("OpResult", {"owner", "result_number", "maybe_downcast"}, read);
  guard("BlockArgument", {"owner", "arg_number", "maybe_downcast"}, read);
  guard("Block",
        {"owner", "region", "arguments", "operations", "__iter__", "successors",
         "predecessors"},
        read);
  guard("Region", {"blocks", "owner"}, read);
  guard("InsertionPoint",
        {"at_block_begin", "at_block_terminator", "after", "block",
         "ref_operation"},
        read);
  guard("InsertionPoint", {"__init__"}, [](const Call &call) {
    nb::object result = read(call);
    trackIn(call.get(0));
    return result;
  });
  guard("_OperationBase", {"parent"}, handOut);
  guard("Operation", {"block", "_CAPICreate"}, handOut);
  guard("Module", {"operation", "body"}, handOut);
  guard("OpOperand", {"owner"}, handOut);
  guard("OperationIterator", {"__next__"}, handOut);
  guard("OperationList", {"__getitem__"}, handOut);
  guard("IntegerAttr", {"value", "__int__"}, readInteger);
  guardIndexing<py::PyOpOperandList>();
  guardIndexing<py::PyOpResultList>();
  guardIndexing<py::PyOpSuccessors>();
  guardIndexing<py::PyRegionList>();
}

} // namespace ext
