// Stock iterators and uses, which point into an op that they hold no handle on.
#include "bindings/stock/convert.h"
#include "bindings/stock/guards.h"

namespace ext {

EXT_PRIVATE_MEMBER(parentOfIterator, py::PyOperationIterator,
                   py::PyOperationRef, parentOperation)
EXT_PRIVATE_MEMBER(nextOp, py::PyOperationIterator, MlirOperation, next)
EXT_PRIVATE_MEMBER(nextUse, py::PyOpOperandIterator, MlirOpOperand, opOperand)

namespace {

/// Handles on the ops that a stock object last gave, and points into.
struct Anchors {
  nb::object last, target;
};
auto &anchors = *new DenseMap<void *, Anchors>;

template <typename T> void dropAnchors(T &object) {
  auto it = anchors.find(&object);
  if (it == anchors.end())
    return;
  // Releasing a handle may destroy more of these.
  Anchors released = std::move(it->second);
  anchors.erase(it);
}

template <typename T> void anchorClass() {
  beforeDealloc<T, dropAnchors<T>>(
      reinterpret_cast<PyTypeObject *>(nb::type<T>().ptr()));
}

bool isErased(nb::handle handle) {
  return handle && !isValid(*peekOperation(handle));
}

void anchorUse(nb::handle holder, MlirOpOperand use) {
  if (!use.ptr)
    return;
  Operation *owner = static_cast<OpOperand *>(use.ptr)->getOwner();
  ContextRef context = py::PyMlirContext::forContext(wrap(owner->getContext()));
  nb::object handle = handleFor(context, owner).releaseObject();
  Anchors released =
      std::exchange(anchors[nb::inst_ptr<void>(holder)], {{}, handle});
}

nb::object stepOps(const Call &call) {
  auto &iterator = nb::cast<py::PyOperationIterator &>(call.get(0));
  Anchors before = anchors.lookup(&iterator);
  if (isErased(before.target)) {
    if (isErased(before.last))
      raise(PyExc_RuntimeError, "the ops that this loop was at have been "
                                "erased; loop over a list of them instead");
    nextOp(iterator) = wrap(live(*peekOperation(before.last))->getNextNode());
  }
  nb::object op = tracked(call.proceed());
  if (!op)
    return op;
  py::PyOperation &handle = *peekOperation(op);
  inheritKeepAlive(handle, *parentOfIterator(iterator).get());
  Operation *next = unwrap(nextOp(iterator));
  nb::object target = next
                          ? handleFor(handle.getContext(), next).releaseObject()
                          : nb::object();
  anchors[&iterator] = {handle.getRef().releaseObject(), std::move(target)};
  return op;
}

nb::object stepUses(const Call &call) {
  auto &iterator = nb::cast<py::PyOpOperandIterator &>(call.get(0));
  nb::object owner = anchors.lookup(&iterator).target;
  if (nextUse(iterator).ptr && isErased(owner))
    raise(PyExc_RuntimeError, "the next user of this value has been erased; "
                              "loop over a list of the users instead");
  nb::object use = call.proceed();
  if (!use)
    return use;
  anchors[nb::inst_ptr<void>(use)] = {{}, owner};
  anchorUse(call.get(0), nextUse(iterator));
  return use;
}

nb::object listUses(const Call &call) {
  checkArguments(call);
  nb::object iterator = call.proceed();
  if (iterator)
    anchorUse(iterator,
              nextUse(*nb::inst_ptr<py::PyOpOperandIterator>(iterator)));
  return iterator;
}

nb::object readUse(const Call &call) {
  if (nb::object owner =
          anchors.lookup(&nb::cast<py::PyOpOperand &>(call.get(0))).target)
    live(*peekOperation(owner));
  return tracked(call.proceed());
}

nb::object returnSelf(const Call &call) { return nb::borrow(call.get(0)); }

} // namespace

void guardIterators() {
  anchorClass<py::PyOperationIterator>();
  anchorClass<py::PyOpOperandIterator>();
  anchorClass<py::PyOpOperand>();
  guard("OperationIterator", {"__next__"}, stepOps);
  guard("OpOperandIterator", {"__next__"}, stepUses);
  guard("Value", {"uses"}, listUses);
  guard("OpOperand", {"owner", "operand_number"}, readUse);
  // The stock ones return a copy, which would have no anchors.
  for (const char *className : {"OperationIterator", "OpOperandIterator"})
    guard(className, {"__iter__"}, returnSelf);
}

} // namespace ext
