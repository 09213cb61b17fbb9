#include "bindings/runtime/insertion.h"

#include "bindings/runtime/convert.h"
#include "bindings/runtime/python_run.h"

namespace ext {
namespace {

void moveTo(py::PyInsertionPoint &point, ContextRef context,
            OpBuilder::InsertPoint place) {
  Block *block = place.getBlock();
  reconstruct(point.getBlock(), handleFor(context, block->getParentOp()),
              wrap(block));
  pin(point.getBlock());
  point.getRefOperation().reset();
  if (place.getPoint() != block->end())
    point.getRefOperation().emplace(handleFor(context, &*place.getPoint()));
}

} // namespace

nb::object takeInsertionPoint(CallbackFrame &frame) {
  if (PythonRun *run = PythonRun::current(); run && run->spareInsertionPoint)
    return std::move(run->spareInsertionPoint);
  // Nothing reads the block before `refresh` has set it.
  return instantiate<py::PyInsertionPoint>(
      stock.insertionPoint,
      py::PyBlock(handleFor(frame.context, topLevelOp(frame.site.op)),
                  MlirBlock{&frame}));
}

void returnInsertionPoint(CallbackFrame &frame) {
  auto &point = *nb::inst_ptr<py::PyInsertionPoint>(frame.insertionPoint);
  if (Py_REFCNT(frame.insertionPoint.ptr()) > 1) {
    if (OpBuilder::InsertPoint place = frame.site.rewriter->getInsertionPoint();
        place.isSet())
      return moveTo(point, frame.context, place);
    // It was kept, but has nowhere to point.
    point.getRefOperation().reset();
    point.getRefOperation().emplace(
        py::PyOperation::forOperation(frame.context, MlirOperation{}));
    (*point.getRefOperation())->setInvalid();
  } else if (PythonRun *run = PythonRun::current()) {
    point.getRefOperation().reset();
    run->spareInsertionPoint = std::move(frame.insertionPoint);
  }
}

OpBuilder::InsertPoint resolve(py::PyInsertionPoint &point) {
  for (CallbackFrame *frame = CallbackFrame::current(); frame;
       frame = frame->outer) {
    if (!frame->insertionPoint ||
        nb::inst_ptr<py::PyInsertionPoint>(frame->insertionPoint) != &point)
      continue;
    OpBuilder::InsertPoint place = frame->site.rewriter->getInsertionPoint();
    if (!place.isSet())
      raise(PyExc_RuntimeError,
            "the matched op has no block, or that has been erased; say where "
            "new ops go with an InsertionPoint");
    return place;
  }
  if (auto &before = point.getRefOperation()) {
    Operation *op = live(*before->get());
    if (!op->getBlock())
      refuse(format("cannot insert before {0}: it is no longer in a block",
                    describe(op)));
    return {op->getBlock(), op->getIterator()};
  }
  Block *block = live(point.getBlock());
  return {block, block->end()};
}

void refresh(py::PyInsertionPoint &point) {
  OpBuilder::InsertPoint place = resolve(point);
  if (CallbackFrame::current() ||
      place.getBlock() != unwrap(point.getBlock().get()))
    moveTo(point, point.getBlock().getParentOperation()->getContext(), place);
  else if (point.getRefOperation())
    live(point.getBlock());
}

void insertAt(py::PyInsertionPoint &point, Operation *op) {
  OpBuilder::InsertPoint place = resolve(point);
  Block *block = place.getBlock();
  Operation *parent = block->getParentOp();
  checkContext(
      [&] { return format("the insertion point of '{0}'", op->getName()); },
      parent->getContext(), op->getContext());
  if (place.getPoint() == block->end() && !block->empty() &&
      block->back().hasTrait<OpTrait::IsTerminator>())
    raise(PyExc_IndexError,
          format("cannot insert '{0}' after the terminator '{1}'; use "
                 "InsertionPoint.at_block_terminator",
                 op->getName(), block->back().getName()));
  if (CallbackFrame::current())
    rewriterFor(parent, {"insert an op in", Change::Fill});
  block->getOperations().insert(place.getPoint(), op);
}

void announceInserted(Operation *op) {
  Watch::notePlaced(op);
  CallbackFrame *frame = CallbackFrame::current();
  if (frame && !op->getBlock())
    frame->hasBuiltDetached = true;
  else if (frame)
    if (CheckedRewriter *rewriter = rewriterFor(op, {"insert", Change::Fill}))
      rewriter->announce(op);
}

} // namespace ext
