// The stock classes that are views of an op or a block, such as `operands`.
#include "bindings/compat/stock_members.h"
#include "bindings/guards/guards.h"
#include "bindings/runtime/callback.h"
#include "bindings/runtime/changes.h"
#include "bindings/runtime/convert.h"

namespace ext {

namespace {

// How many items there are now, where the list knows how many there were. Each
// raises if the op or the block has been erased.

size_t countNow(py::PyOpOperandList &list) {
  return live(*holderOf(list).get())->getNumOperands();
}
size_t countNow(py::PyOpResultList &list) {
  return live(*holderOf(list).get())->getNumResults();
}
size_t countNow(py::PyOpSuccessors &list) {
  return live(*holderOf(list).get())->getNumSuccessors();
}
size_t countNow(py::PyRegionList &list) {
  return live(*holderOf(list).get())->getNumRegions();
}
size_t countNow(py::PyBlockArgumentList &list) {
  return live(holderOf(list), blockOf(list))->getNumArguments();
}
size_t countNow(py::PyBlockSuccessors &list) {
  return live(blockOf(list))->getNumSuccessors();
}
size_t countNow(py::PyBlockPredecessors &list) {
  return llvm::range_size(live(blockOf(list))->getPredecessors());
}

/// The position of item `index` among all that there are now.
template <typename List> size_t locate(List &list, intptr_t index) {
  size_t position = list.startIndex + index * list.step;
  if (position >= countNow(list))
    raise(PyExc_RuntimeError,
          format("there are fewer items than when this {0} was made; read it "
                 "again",
                 List::pyClassName));
  return position;
}

template <typename List>
MLIRContext *checkSlice(nb::handle object, Arguments &) {
  List &list = *nb::inst_ptr<List>(object);
  countNow(list);
  return contextOf(holderOf(list));
}

// Values are wrapped here, which is faster. The stock bindings would also abort
// on an operand that has no owner, as happens in a conversion.

nb::object valueAt(py::PyOpOperandList &list, size_t position) {
  py::PyOperation &holder = *holderOf(list).get();
  Value operand = live(holder)->getOperand(position);
  return wrapValue(newHandle(holder.getContext(), parentOfHandle(operand),
                             keepAliveOf(holder)),
                   operand);
}
nb::object valueAt(py::PyOpResultList &list, size_t position) {
  return wrapValue(holderOf(list),
                   live(*holderOf(list).get())->getResult(position));
}
nb::object valueAt(py::PyBlockArgumentList &list, size_t position) {
  return wrapValue(holderOf(list),
                   unwrap(blockOf(list))->getArgument(position));
}
template <typename List> nb::object valueAt(List &, size_t) { return {}; }

/// For a method that reads all the items.
template <typename List> nb::object readAll(const Call &call) {
  for (PyObject *argument : call.all())
    if (auto *list = peek<List>(argument, classOf<List>());
        list && list->size())
      locate(*list, list->step < 0 ? 0 : list->size() - 1);
  return call.proceed();
}

/// Indexing goes through raw slots, which let C++ exceptions escape.
template <typename List> void guardSlices() {
  PyTypeObject *type = classOf<List>();
  addHandleClass(type, {checkSlice<List>});
  guard(type, {"__add__"}, readAll<List>);

  static ssizeargfunc item;
  static binaryfunc subscript;
  auto checkedItem = [](PyObject *self, Py_ssize_t index) {
    List &list = *nb::inst_ptr<List>(self);
    index += index < 0 ? list.size() : 0;
    if (index < 0 || index >= list.size())
      return item(self, list.size());
    return slotResult([&] {
      if (nb::object value = valueAt(list, locate(list, index)))
        return value;
      nb::object result = checked(item(self, index));
      pinHandles(result);
      return result;
    });
  };
  auto checkedSubscript = [](PyObject *list, PyObject *key) {
    if (!PyIndex_Check(key))
      return slotResult([&] { return nb::steal(subscript(list, key)); });
    Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    return index == -1 && PyErr_Occurred()
               ? nullptr
               : Py_TYPE(list)->tp_as_sequence->sq_item(list, index);
  };
  std::tie(item, subscript) =
      replaceIndexing(type, checkedItem, checkedSubscript);
}

template <typename View>
MLIRContext *checkView(nb::handle object, Arguments &) {
  View &view = *nb::inst_ptr<View>(object);
  if constexpr (std::is_same_v<View, py::PyOperationList>)
    live(holderOf(view), blockOf(view));
  else
    live(*holderOf(view).get());
  return contextOf(holderOf(view));
}

nb::object getOp(const Call &call) {
  auto &list = nb::cast<py::PyOperationList &>(call.get(0));
  Block &block = *unwrap(blockOf(list));
  auto at = [](auto &&ops, size_t index) -> Operation * {
    for (Operation &op : ops)
      if (index-- == 0)
        return &op;
    return nullptr;
  };
  Py_ssize_t index;
  Operation *op = !nb::try_cast(call.get(1), index) ? nullptr
                  : index < 0 ? at(llvm::reverse(block), ~index)
                              : at(block, index);
  py::PyOperation &parent = *holderOf(list).get();
  return op ? wrapAsStock(
                  newHandle(parent.getContext(), op, keepAliveWithin(parent)))
            : call.proceed();
}

template <typename List> nb::object setItem(const Call &call) {
  auto &list = nb::cast<List &>(call.get(0));
  Py_ssize_t index;
  if (!nb::try_cast(call.get(1, "index"), index))
    return call.proceed();
  // The stock setter does not check the index.
  if (index < -list.size() || index >= list.size())
    raise(PyExc_IndexError, "index out of range");
  locate(list, index < 0 ? index + list.size() : index);
  if (!CallbackFrame::current() && !Watch::any())
    return call.proceed();
  nb::object old = call.get(0)[index];
  return old.equal(nb::handle(call.all().back()))
             ? nb::none()
             : modify(call, live(*holderOf(list).get()),
                      std::is_same_v<List, py::PyOpOperandList>
                          ? Change::EditInputs
                          : Change::Edit);
}

} // namespace

static Exports exports([](nb::module_ &) {
  guardSlices<py::PyOpOperandList>();
  guardSlices<py::PyOpResultList>();
  guardSlices<py::PyBlockArgumentList>();
  guardSlices<py::PyOpSuccessors>();
  guardSlices<py::PyBlockSuccessors>();
  guardSlices<py::PyBlockPredecessors>();
  guardSlices<py::PyRegionList>();
  guard("OpOperandList", {"__setitem__"}, setItem<py::PyOpOperandList>);
  guard("OpSuccessors", {"__setitem__"}, setItem<py::PyOpSuccessors>);
  guard("BlockArgumentList", {"types"}, readAll<py::PyBlockArgumentList>);

  addHandleClass(classOf<py::PyOperationList>(),
                 {checkView<py::PyOperationList>});
  addHandleClass(classOf<py::PyBlockList>(), {checkView<py::PyBlockList>});
  addHandleClass(classOf<py::PyOpAttributeMap>(),
                 {checkView<py::PyOpAttributeMap>});
  guard("OperationList", {"__getitem__"}, getOp);
});

} // namespace ext
