// The stock walks, whose callbacks may erase what has yet to be visited.
#include "bindings/guards/guards.h"
#include "bindings/handles/cursor.h"
#include "bindings/runtime/convert.h"

namespace ext {
namespace {

/// The ops directly inside one op, in the order of MLIR's walk.
class Children {
public:
  explicit Children(Operation *op) : parent(op) {}

  /// Null at the end, or once the parent has been erased.
  Operation *step() {
    while (Operation *op = parent.get()) {
      if (Operation *child = ops.step())
        return child;
      if (block.isErased() || (block.get() && !block.get()->getParent()))
        raiseLostPlace("blocks");
      Block *next = block.get() ? block.get()->getNextNode() : nullptr;
      while (!next && numRegions < op->getNumRegions())
        if (Region &region = op->getRegion(numRegions++); !region.empty())
          next = &region.front();
      if (!next)
        break;
      block = next;
      ops = Cursor<Operation>(next->getOperations());
    }
    return nullptr;
  }

  Pinned<Operation> parent;

private:
  unsigned numRegions = 0;
  Pinned<Block> block;
  Cursor<Operation> ops;
};

/// Raises as the stock walks do.
template <typename... Args>
nb::object callBack(nb::handle callback, Args... args) {
  try {
    return callback(args...);
  } catch (nb::python_error &error) {
    raise(PyExc_RuntimeError,
          std::string("Exception raised in callback: ") + error.what());
  }
}

nb::object walk(const Call &call) {
  py::PyOperation *root = peekOperation(call.get(0));
  nb::handle callback = call.get(1, "callback"),
             given = call.get(2, "walk_order");
  auto order = py::PyWalkOrder::PostOrder;
  // The stock function says what is wrong with the call.
  if (!root || !PyCallable_Check(callback.ptr()) ||
      call.all().size() != (given.is_none() ? 2 : 3) ||
      (!given.is_none() && !nb::try_cast(given, order)))
    return call.proceed();

  auto visit = [&](Operation *op, py::PyWalkOrder when) {
    auto result = py::PyWalkResult::Advance;
    if (order != when)
      return result;
    nb::object answer = callBack(
        callback, newHandle(root->getContext(), op, keepAliveWithin(*root))
                      .releaseObject());
    if (!nb::try_cast(answer, result))
      raise(PyExc_RuntimeError,
            format("the callback of a walk must return a WalkResult, but "
                   "returned {0}",
                   typeNameOf(answer)));
    return result;
  };

  std::vector<Children> path;
  for (Operation *op = live(*root); op || !path.empty();
       op = path.empty() ? nullptr : path.back().step()) {
    auto result = py::PyWalkResult::Advance;
    if (op) {
      path.emplace_back(op);
      result = visit(op, py::PyWalkOrder::PreOrder);
    } else if (Operation *done = path.back().parent.get()) {
      result = visit(done, py::PyWalkOrder::PostOrder);
    }
    if (result == py::PyWalkResult::Interrupt)
      break;
    if (!op || result == py::PyWalkResult::Skip)
      path.pop_back();
  }
  return nb::none();
}

/// Finds the tables first, and then shows the callback those that are left.
nb::object walkSymbolTables(const Call &call) {
  nb::handle callback = call.get(2, "callback");
  if (!PyCallable_Check(callback.ptr()))
    return call.proceed();
  std::vector<std::pair<nb::object, bool>> tables;
  nb::object collect = nb::cpp_function([&](nb::object op, bool isVisible) {
    tables.emplace_back(op, isVisible);
  });
  if (!call.proceedWith(callback, collect))
    return {};
  for (auto &[op, isVisible] : tables)
    if (isValid(*peekOperation(op)))
      callBack(callback, op, isVisible);
  return nb::none();
}

} // namespace

static Exports exports([](nb::module_ &) {
  guard("_OperationBase", {"walk"}, walk);
  guard("SymbolTable", {"walk_symbol_tables"}, walkSymbolTables);
});

} // namespace ext
