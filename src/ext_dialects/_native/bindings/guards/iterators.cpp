// Stock iterators and uses, which point to IR that they hold no handle on.
#include "bindings/guards/guards.h"
#include "bindings/guards/lists.h"
#include "bindings/handles/cursor.h"
#include "bindings/handles/use.h"
#include "bindings/runtime/convert.h"

namespace ext {
namespace {

class OpLoop {
public:
  using Stock = py::PyOperationIterator;
  OpLoop(py::PyOperationRef parent, Block *block)
      : parent(std::move(parent)), ops(block->getOperations()) {}

  nb::object step() {
    Operation *op = ops.step();
    if (!op)
      return {};
    return wrapAsStock(
        newHandle(parent->getContext(), op, keepAliveWithin(*parent.get())));
  }

private:
  py::PyOperationRef parent;
  Cursor<Operation> ops;
};

class BlockLoop {
public:
  using Stock = py::PyBlockIterator;
  BlockLoop(py::PyOperationRef parent, Region *region)
      : parent(std::move(parent)), blocks(region->getBlocks()) {}

  nb::object step() {
    Block *block = blocks.step();
    if (!block)
      return {};
    nb::object object =
        instantiate<py::PyBlock>(stock.block, parent, wrap(block));
    pinHandles(object);
    return object;
  }

private:
  py::PyOperationRef parent;
  Cursor<Block> blocks;
};

/// Looks one use ahead, as a Cursor does.
class UseLoop {
public:
  using Stock = py::PyOpOperandIterator;
  explicit UseLoop(py::PyValue &value)
      : value(value), next(first(live(value))) {}

  nb::object step() {
    if (!next)
      return {};
    Value used = live(value);
    auto stillUses = [&](Use &use) {
      return use.get() && use.get()->get() == used;
    };
    allHaveLeft &= !stillUses(last);
    if (!stillUses(next)) {
      if (!stillUses(last) && !allHaveLeft)
        raiseLostPlace("uses");
      next = allHaveLeft ? first(used) : after(*last.get());
    }
    OpOperand *use = next.get();
    last = std::exchange(next, use ? after(*use) : nullptr);
    return use ? wrapUse(*use) : nb::object();
  }

private:
  static OpOperand *first(Value value) {
    return value.use_empty() ? nullptr : &*value.use_begin();
  }
  static OpOperand *after(OpOperand &use) {
    return static_cast<OpOperand *>(use.getNextOperandUsingThisValue());
  }

  py::PyValue value;
  Use last, next;
  /// Whether none of the uses so far is one of the value any more.
  bool allHaveLeft = true;
};

/// On the heap, since a step runs Python, which may begin other loops.
template <typename Loop>
using Loops = Annex<typename Loop::Stock, std::unique_ptr<Loop>>;

/// Calls a stock function that makes an iterator, and gives that its state.
template <typename Loop, typename... Args>
nb::object begin(const Call &call, Args &&...args) {
  nb::object iterator = call.proceed();
  if (iterator)
    Loops<Loop>::set(iterator, std::make_unique<Loop>(args...));
  return iterator;
}

template <typename Loop> void guardLoop(const char *className) {
  Loops<Loop>::install();
  intercept(className, {"__next__"}, [](const Call &call) {
    auto *loop = Loops<Loop>::find(call.get(0));
    if (!loop)
      return call.proceed();
    nb::object item = (*loop)->step();
    if (!item)
      PyErr_SetNone(PyExc_StopIteration);
    return item;
  });
  // The stock one returns a copy, so a loop does not use an iterator up.
  intercept(className, {"__iter__"}, [](const Call &call) {
    auto *loop = Loops<Loop>::find(call.get(0));
    return loop ? begin<Loop>(call, **loop) : call.proceed();
  });
}

template <typename T> T &self(const Call &call) {
  return nb::cast<T &>(call.get(0));
}

} // namespace

static Exports exports([](nb::module_ &) {
  guardLoop<OpLoop>("OperationIterator");
  guard("OperationList", {"__iter__"}, [](const Call &call) {
    auto &list = self<py::PyOperationList>(call);
    return begin<OpLoop>(call, holderOf(list), unwrap(blockOf(list)));
  });
  guard("Block", {"__iter__"}, [](const Call &call) {
    auto &block = self<py::PyBlock>(call);
    return begin<OpLoop>(call, block.getParentOperation(), live(block));
  });

  guardLoop<BlockLoop>("BlockIterator");
  guard("BlockList", {"__iter__"}, [](const Call &call) {
    auto &list = self<py::PyBlockList>(call);
    return begin<BlockLoop>(call, holderOf(list), unwrap(regionOf(list)));
  });
  guard("Region", {"__iter__"}, [](const Call &call) {
    auto &region = self<py::PyRegion>(call);
    return begin<BlockLoop>(call, region.getParentOperation(), live(region));
  });

  guardLoop<UseLoop>("OpOperandIterator");
  guard("Value", {"uses"}, [](const Call &call) {
    return begin<UseLoop>(call, self<py::PyValue>(call));
  });

  Uses::install();
  guard("OpOperand", {"owner"}, [](const Call &call) {
    Use *use = Uses::find(call.get(0));
    if (!use)
      return call.proceed();
    Operation *owner = use->get()->getOwner();
    ContextRef context =
        py::PyMlirContext::forContext(wrap(call.found.context));
    return wrapAsStock(newHandle(context, owner));
  });
  addHandleClass(classOf<py::PyOpOperand>(),
                 {[](nb::handle object, Arguments &) {
                   Use *use = Uses::find(object);
                   return use ? use->check() : nullptr;
                 }});
});

} // namespace ext
