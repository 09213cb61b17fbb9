// Stock iterators and uses, which point to IR that they hold no handle on.
#include "bindings/compat/stock_members.h"
#include "bindings/guards/guards.h"
#include "bindings/handles/cursor.h"
#include "bindings/handles/use.h"
#include "bindings/runtime/convert.h"

namespace ext {
namespace {

nb::object wrapChild(py::PyOperationRef &parent, Operation *op) {
  return wrapAsStock(
      newHandle(parent->getContext(), op, keepAliveWithin(*parent.get())));
}
nb::object wrapChild(py::PyOperationRef &parent, Block *block) {
  nb::object object =
      instantiate<py::PyBlock>(stock.block, parent, wrap(block));
  pinHandles(object);
  return object;
}

template <typename Item, typename StockIterator> struct ListLoop {
  using Stock = StockIterator;
  ListLoop(py::PyOperationRef parent, llvm::iplist<Item> &list)
      : parent(std::move(parent)), items(list) {}

  nb::object step() {
    Item *item = items.step();
    return item ? wrapChild(parent, item) : nb::object();
  }

  py::PyOperationRef parent;
  Cursor<Item> items;
};
using OpLoop = ListLoop<Operation, py::PyOperationIterator>;
using BlockLoop = ListLoop<Block, py::PyBlockIterator>;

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
    return begin<OpLoop>(call, holderOf(list),
                         unwrap(blockOf(list))->getOperations());
  });
  guard("Block", {"__iter__"}, [](const Call &call) {
    auto &block = self<py::PyBlock>(call);
    return begin<OpLoop>(call, block.getParentOperation(),
                         live(block)->getOperations());
  });

  guardLoop<BlockLoop>("BlockIterator");
  guard("BlockList", {"__iter__"}, [](const Call &call) {
    auto &list = self<py::PyBlockList>(call);
    return begin<BlockLoop>(call, holderOf(list),
                            unwrap(regionOf(list))->getBlocks());
  });
  guard("Region", {"__iter__"}, [](const Call &call) {
    auto &region = self<py::PyRegion>(call);
    return begin<BlockLoop>(call, region.getParentOperation(),
                            live(region)->getBlocks());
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
