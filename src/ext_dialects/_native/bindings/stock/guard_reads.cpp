// Stock functions that read through a handle, or hand out a new one.
#include "bindings/runtime/insertion.h"
#include "bindings/stock/convert.h"
#include "bindings/stock/guards.h"

namespace ext {

using OperandSlice = ::mlir::Sliceable<py::PyOpOperandList, py::PyValue>;
EXT_PRIVATE_MEMBER(ownerOfOperands, py::PyOpOperandList, py::PyOperationRef,
                   operation)
EXT_PRIVATE_MEMBER(parentOfList, py::PyOperationList, py::PyOperationRef,
                   parentOperation)
EXT_PRIVATE_MEMBER(ownerOfArguments, py::PyBlockArgumentList,
                   py::PyOperationRef, operation)
EXT_PRIVATE_MEMBER(blockOfArguments, py::PyBlockArgumentList, MlirBlock, block)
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

nb::object handOutChild(const Call &call) {
  nb::object child = handOut(call);
  if (child)
    inheritKeepAlive(
        *peekOperation(child),
        *parentOfList(*nb::inst_ptr<py::PyOperationList>(call.get(0))).get());
  return child;
}

void checkBlock(py::PyBlockArgumentList &list) {
  py::PyBlock block(ownerOfArguments(list), blockOfArguments(list));
  if (live(block)->getNumArguments() < list.size())
    raise(PyExc_RuntimeError,
          "the block has fewer arguments than when this list was made");
}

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

/// Null if `index` is out of range. The stock bindings abort on an operand that
/// has no owner, as happens in a conversion.
nb::object getOperand(py::PyOpOperandList &list, Py_ssize_t index) {
  Operation *op = checkedOwner(list);
  index += index < 0 ? list.size() : 0;
  if (index < 0 || index >= list.size())
    return {};
  py::PyOperation &handle = *ownerOfOperands(list).get();
  return wrapValue(handle.getContext(),
                   op->getOperand(sliceStart(list) + index * sliceStep(list)),
                   keepAliveOf(handle));
}

/// Indexing goes through raw slots, which let C++ exceptions escape.
template <typename List> void guardIndexing() {
  auto *type = reinterpret_cast<PyTypeObject *>(nb::type<List>().ptr());
  static ssizeargfunc item = type->tp_as_sequence->sq_item;
  static binaryfunc subscript = type->tp_as_mapping->mp_subscript;
  type->tp_as_sequence->sq_item = [](PyObject *list, Py_ssize_t index) {
    return slotResult([&] {
      if constexpr (std::is_same_v<List, py::PyOpOperandList>)
        if (nb::object operand = getOperand(*nb::inst_ptr<List>(list), index))
          return operand;
      if constexpr (std::is_same_v<List, py::PyBlockArgumentList>)
        checkBlock(*nb::inst_ptr<List>(list));
      return tracked(nb::steal(item(list, index)));
    });
  };
  type->tp_as_mapping->mp_subscript = [](PyObject *list, PyObject *key) {
    if (!PyIndex_Check(key))
      return slotResult([&] { return nb::steal(subscript(list, key)); });
    Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    return index == -1 && PyErr_Occurred()
               ? nullptr
               : Py_TYPE(list)->tp_as_sequence->sq_item(list, index);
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
  guard("Value", {"type", "owner", "location", "maybe_downcast", "_CAPIPtr"},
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
  guard("OperationList", {"__getitem__"}, handOutChild);
  guard("BlockArgumentList", {"types"}, [](const Call &call) {
    checkBlock(nb::cast<py::PyBlockArgumentList &>(call.get(0)));
    return call.proceed();
  });
  guard("IntegerAttr", {"value", "__int__"}, readInteger);
  guardIndexing<py::PyOpOperandList>();
  guardIndexing<py::PyOpResultList>();
  guardIndexing<py::PyBlockArgumentList>();
  guardIndexing<py::PyOpSuccessors>();
  guardIndexing<py::PyRegionList>();
}

} // namespace ext
