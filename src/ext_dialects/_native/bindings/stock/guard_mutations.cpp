// Stock functions that change IR. In a pattern, the change goes through the
// driver's rewriter.
#include "bindings/definition/classes.h"
#include "bindings/rules/tracing.h"
#include "bindings/runtime/insertion.h"
#include "bindings/runtime/python_run.h"
#include "bindings/stock/convert.h"
#include "bindings/stock/guards.h"

namespace ext {

EXT_PRIVATE_MEMBER(ownerOfAttributes, py::PyOpAttributeMap, py::PyOperationRef,
                   operation)
EXT_PRIVATE_MEMBER(ownerOfSuccessors, py::PyOpSuccessors, py::PyOperationRef,
                   operation)
EXT_PRIVATE_MEMBER(ownerOfBlocks, py::PyBlockList, py::PyOperationRef,
                   operation)

namespace {

Operation *selfOp(const Call &call) {
  return toOp(call.get(0), nullptr, Named{"self"});
}
Block *selfBlock(const Call &call) {
  return toBlock(call.get(0), nullptr, Named{"self"});
}
Value selfValue(const Call &call) {
  return toValue(call.get(0), nullptr, Named{"self"});
}

/// Runs a stock builder; `created` finds the new op in its result.
nb::object build(const Call &call,
                 function_ref<nb::handle(nb::handle)> created) {
  py::PyInsertionPoint *point = checkArguments(call);
  bool staysDetached = call.get(-1, "ip").is(Py_False);
  if (!point && !staysDetached &&
      (point = py::PyThreadContextEntry::getDefaultInsertionPoint()))
    refresh(*point);
  if (point && CallbackFrame::current())
    rewriterFor(unwrap(point->getBlock().get())->getParentOp(),
                "insert an op in");

  // Inferring result types may call Python.
  PythonRun run;
  nb::object result = call.proceed();
  run.raiseOwnException();
  if (result) {
    py::PyOperation &handle = *peekOperation(created(result));
    track(handle);
    announceInserted(live(handle));
  }
  return result;
}

nb::object buildAndReturn(const Call &call) {
  return build(call, [](nb::handle result) { return result; });
}

nb::object initOpView(const Call &call) {
  nb::handle self = call.get(0);
  if (tracer && call.numPositional() != 0)
    return nb::steal(trace(self.ptr(), call.args + 1, call.numPositional() - 1,
                           call.keywords));
  if (py::PyOperation *handle =
          call.all().size() == 2 ? peekOperation(call.args[1]) : nullptr) {
    track(*handle);
    return initWithOwnClass(self, *handle) ? nb::none() : call.proceed();
  }
  return build(call, [&](nb::handle) { return self; });
}

nb::object insertOp(const Call &call) {
  nb::handle op = call.get(1, "operation");
  py::PyInsertionPoint *point = checkArguments(call);
  if (point && toOp(op, nullptr, Named{"the op"})
                   ->isAncestor(unwrap(point->getBlock().get())->getParentOp()))
    refuse("cannot insert an op inside itself");
  return build(call, [&](nb::handle) { return op; });
}

nb::object moveOp(const Call &call, Operation *op, Block *block,
                  Block::iterator before) {
  if (CheckedRewriter *rewriter = rewriterFor(op, "move")) {
    rewriter->moveOp(op, block, before);
    return nb::none();
  }
  if (op->isAncestor(block->getParentOp()))
    refuse(
        format("cannot move {0}: the destination is inside it", describe(op)));
  rewriterFor(block->getParentOp(), "insert an op in");
  nb::object result = call.proceed();
  if (result)
    announceInserted(op);
  return result;
}

template <bool after> nb::object moveNextTo(const Call &call) {
  Operation *op = selfOp(call),
            *other = toOp(call.get(1, "other"), op->getContext(),
                          Named{"the other op"});
  for (Operation *each : {op, other})
    if (!each->getBlock())
      refuse(format("cannot move {0}: {1} is not in a block", describe(op),
                    describe(each)));
  if (op == other)
    return nb::none();
  return moveOp(call, op, other->getBlock(),
                std::next(other->getIterator(), after));
}

nb::object appendOp(const Call &call) {
  Block *block = selfBlock(call);
  return moveOp(call,
                toOp(call.get(1, "operation"),
                     block->getParentOp()->getContext(), Named{"the op"}),
                block, block->end());
}

nb::object eraseOp(const Call &call) {
  Operation *op = selfOp(call);
  if (CheckedRewriter *rewriter = rewriterFor(op, "erase")) {
    rewriter->eraseOp(op);
    peekOperation(call.get(0))->setInvalid();
    return nb::none();
  }
  SmallVector<Operation *> erased;
  forEachOp(op, [&](Operation *nested) {
    for (Operation *user : nested->getUsers())
      if (!op->isProperAncestor(user))
        refuse(format("cannot erase {0}: {1} still uses it", describe(op),
                      describe(user)));
    erased.push_back(nested);
  });
  nb::object result = call.proceed();
  llvm::for_each(erased, invalidateHandles);
  return result;
}

nb::object detachOp(const Call &call) {
  Operation *op = selfOp(call);
  if (CheckedRewriter *rewriter = rewriterFor(op, "detach"))
    rewriter->prepareToDetach(op);
  return call.proceed();
}

nb::object modify(const Call &call, Operation *op) {
  checkArguments(call);
  nb::object result;
  modifyInPlace(op, [&] {
    // The driver's listener may call Python, which needs the error out of the
    // way.
    result = checked(call.proceed().release().ptr());
    return true;
  });
  return result;
}

template <typename List, py::PyOperationRef &(*owner)(List &)>
Operation *ownerOfSelf(const Call &call) {
  return live(*owner(nb::cast<List &>(call.get(0))).get());
}

nb::object setAttribute(const Call &call) {
  Operation *op = ownerOfSelf<py::PyOpAttributeMap, ownerOfAttributes>(call);
  if (!CallbackFrame::current())
    return call.proceed();
  nb::object error;
  modifyInPlace(op, [&] {
    DictionaryAttr before = op->getAttrDictionary();
    if (!call.proceed())
      error = takeException();
    return op->getAttrDictionary() != before;
  });
  if (error)
    reraise(error);
  return nb::none();
}

nb::object setItem(const Call &call, Operation *op) {
  // Reading checks the index, which the stock setter does not.
  nb::object old = call.get(0)[call.get(1, "index")];
  return old.equal(nb::handle(call.all().back())) ? nb::none()
                                                  : modify(call, op);
}

nb::object setType(const Call &call) {
  Value value = selfValue(call);
  if (value.getType() ==
      toType(call.get(1, "type"), value.getContext(), Named{"the type"}))
    return nb::none();
  nb::object result = modify(call, ownerOf(value));
  for (Operation *user : llvm::to_vector(value.getUsers()))
    modifyInPlace(user, [] { return true; });
  return result;
}

nb::object replaceUses(const Call &call) {
  Value from = selfValue(call);
  MLIRContext *context = from.getContext();
  Value to = toValue(call.get(1, "with_"), context, Named{"the new value"});
  CheckedRewriter *rewriter =
      rewriterFor(ownerOf(from), "replace the uses of a value of");
  if (!rewriter)
    return call.proceed();
  llvm::SmallPtrSet<Operation *, 4> kept;
  if (nb::handle exceptions = call.get(2, "exceptions"); !exceptions.is_none())
    kept = toOps(exceptions, context, Named{"the exceptions"});
  if (kept.empty())
    rewriter->replaceUses(from, to);
  else
    rewriter->replaceUses(from, to, [&](OpOperand &use) {
      return !kept.contains(use.getOwner());
    });
  return nb::none();
}

nb::object createBlock(const Call &call, Operation *owner) {
  checkArguments(call);
  CheckedRewriter *rewriter = rewriterFor(owner, "add a block to");
  nb::object result = call.proceed();
  if (result && rewriter)
    rewriter->announce(unwrap(nb::cast<py::PyBlock &>(result).get()));
  return result;
}

nb::object appendBlockTo(const Call &call) {
  Block *block = selfBlock(call);
  Operation *owner = block->getParentOp();
  Region *region =
      toRegion(call.get(1, "region"), owner->getContext(), Named{"the region"});
  CheckedRewriter *rewriter = rewriterFor(owner, "move a block of");
  if (!rewriter &&
      !(rewriter = rewriterFor(region->getParentOp(), "add a block to")))
    return call.proceed();
  rewriter->moveBlock(block, region, region->end());
  return nb::none();
}

nb::object eraseArgument(const Call &call) {
  Block *block = selfBlock(call);
  auto index = nb::cast<size_t>(nb::int_(call.get(1, "index")));
  if (index >= block->getNumArguments())
    raise(PyExc_IndexError,
          format("cannot erase argument {0} of a block with {1}", index,
                 counted(block->getNumArguments(), "argument")));
  BlockArgument argument = block->getArgument(index);
  if (!argument.use_empty())
    refuse(format("cannot erase block argument {0}: {1} still uses it", index,
                  describe(*argument.user_begin())));
  noteArgumentErased(argument);
  return modify(call, block->getParentOp());
}

nb::object changeSymbolTable(const Call &call) {
  if (CallbackFrame::current())
    raise(PyExc_RuntimeError, "a SymbolTable cannot insert or erase ops from "
                              "inside a pattern or hook; use the rewriter");
  return call.proceed();
}

} // namespace

void guardMutations() {
  guard("OpView", {"__init__"}, initOpView);
  guard("OpView", {"build_generic"}, buildAndReturn);
  guard("Operation", {"create"}, buildAndReturn);
  guard("_OperationBase", {"clone"}, buildAndReturn);
  guard("InsertionPoint", {"insert"}, insertOp);

  guard("Block", {"append"}, appendOp);
  guard("_OperationBase", {"move_before"}, moveNextTo<false>);
  guard("_OperationBase", {"move_after"}, moveNextTo<true>);
  guard("_OperationBase", {"erase"}, eraseOp);
  guard("_OperationBase", {"detach_from_parent"}, detachOp);
  guard("SymbolTable", {"insert", "erase", "__delitem__"}, changeSymbolTable);

  Guard modifySelf = [](const Call &call) {
    return modify(call, selfOp(call));
  };
  guardSetter("_OperationBase", "location", modifySelf);
  guard("Operation", {"replace_uses_of_with"}, modifySelf);
  guard("OpAttributeMap", {"__setitem__", "__delitem__"}, setAttribute);
  guard("SymbolTable", {"set_symbol_name", "set_visibility"},
        [](const Call &call) {
          return modify(
              call, toOp(call.get(0, "symbol"), nullptr, Named{"the symbol"}));
        });
  guard("OpOperandList", {"__setitem__"}, [](const Call &call) {
    return setItem(call,
                   checkedOwner(nb::cast<py::PyOpOperandList &>(call.get(0))));
  });
  guard("OpSuccessors", {"__setitem__"}, [](const Call &call) {
    return setItem(call,
                   ownerOfSelf<py::PyOpSuccessors, ownerOfSuccessors>(call));
  });
  guard("Value", {"set_type"}, setType);
  guard("BlockArgument", {"set_type"}, setType);
  guard("Value", {"replace_all_uses_with", "replace_all_uses_except"},
        replaceUses);

  guard("Block", {"create_at_start"}, [](const Call &call) {
    return createBlock(
        call, toRegion(call.get(0, "parent"), nullptr, Named{"the parent"})
                  ->getParentOp());
  });
  guard("Block", {"create_before", "create_after"}, [](const Call &call) {
    return createBlock(call, selfBlock(call)->getParentOp());
  });
  guard("BlockList", {"append"}, [](const Call &call) {
    return createBlock(call, ownerOfSelf<py::PyBlockList, ownerOfBlocks>(call));
  });
  guard("Block", {"append_to"}, appendBlockTo);
  guard("Block", {"add_argument"}, [](const Call &call) {
    return modify(call, selfBlock(call)->getParentOp());
  });
  guard("Block", {"erase_argument"}, eraseArgument);
}

} // namespace ext
