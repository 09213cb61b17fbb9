// Stock functions that change IR. In a pattern, the change goes through the
// driver's rewriter.
#include "bindings/compat/stock_members.h"
#include "bindings/guards/guards.h"
#include "bindings/handles/ownership.h"
#include "bindings/runtime/convert.h"
#include "bindings/runtime/insertion.h"
#include "bindings/runtime/python_run.h"
#include "core/runtime/outside_uses.h"

namespace ext {

namespace {

Operation *selfOp(const Call &call) {
  return toOp(call.get(0), nullptr, Named{"self"});
}
Block *selfBlock(const Call &call) {
  return toPlacedBlock(call.get(0), nullptr, Named{"self"});
}
Value selfValue(const Call &call) {
  return toValue(call.get(0), nullptr, Named{"self"});
}

/// What is built with no location takes the current one.
void joinDefaultLocation(Arguments &found) {
  if (found.hasLocation)
    return;
  if (py::PyMlirContext *context =
          py::PyThreadContextEntry::getDefaultContext())
    found.join(unwrap(context->get()), "current Location");
}

/// Runs a stock function that makes or inserts an op. `ip` is the position of
/// that argument, and `made` the op if it is not the result.
nb::object build(const Call &call, size_t ip, bool needsLocation,
                 nb::handle made = {}) {
  Arguments found = call.found;
  py::PyInsertionPoint *point = found.insertionPoint;
  bool staysDetached = llvm::is_contained(call.all(), Py_False) &&
                       call.get(ip, "ip").is(Py_False);
  bool takesDefault =
      !point && !staysDetached &&
      (point = py::PyThreadContextEntry::getDefaultInsertionPoint());
  if (takesDefault) {
    refresh(*point);
    found.join(contextOf(point->getBlock().getParentOperation()),
               "current InsertionPoint");
  } else if (needsLocation) {
    joinDefaultLocation(found);
  }
  if (point && CallbackFrame::current())
    rewriterFor(unwrap(point->getBlock().get())->getParentOp(),
                {"insert an op in", Change::Fill});

  // Inferring result types may call Python.
  std::optional<PythonRun> run;
  if (ContextState::isActive(found.context))
    run.emplace();
  nb::object result = call.proceed();
  if (run)
    run->raiseOwnException();
  if (result && (CallbackFrame::current() || Watch::any()))
    announceInserted(live(*peekOperation(made ? made : result)));
  return result;
}

nb::object insertOp(const Call &call) {
  nb::handle op = call.get(1, "operation");
  py::PyOperationRef handle = toHandle(op, Named{"the op"});
  py::PyInsertionPoint *point = call.found.insertionPoint;
  if (point && live(*handle.get())
                   ->isAncestor(unwrap(point->getBlock().get())->getParentOp()))
    refuse("cannot insert an op inside itself");
  // Its builder put it in the default place, where the stock one would not.
  CallbackFrame *frame = CallbackFrame::current();
  if (CheckedRewriter *rewriter = frame ? frame->site.rewriter : nullptr;
      point && rewriter && rewriter->hasCreated(live(*handle.get()))) {
    OpBuilder::InsertPoint place = resolve(*point);
    rewriter->moveOp(live(*handle.get()), place.getBlock(), place.getPoint());
    Watch::noteAll();
    return nb::none();
  }
  adoptIfOrphan(*handle.get());
  return build(call, -1, /*needsLocation=*/false, op);
}

nb::object moveOp(const Call &call, Operation *op, Block *block,
                  Block::iterator before) {
  if (CheckedRewriter *rewriter = rewriterFor(op, {"move", Change::Move})) {
    rewriter->moveOp(op, block, before);
    Watch::notePlaced(op);
    return nb::none();
  }
  if (op->isAncestor(block->getParentOp()))
    refuse(
        format("cannot move {0}: the destination is inside it", describe(op)));
  rewriterFor(block->getParentOp(), {"insert an op in", Change::Fill});
  nb::object result = call.proceed();
  if (result)
    announceInserted(op);
  return result;
}

template <bool after> nb::object moveNextTo(const Call &call) {
  Operation *op = selfOp(call),
            *other = toOp(call.get(1, "other"), nullptr, Named{"the other op"});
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
  py::PyOperationRef handle = toHandle(call.get(0), Named{"self"});
  eraseChecked(*handle.get(), [&] { handle->erase(); });
  return nb::none();
}

/// For the rewriter of `mlir.rewrite`, which only its own driver knows.
nb::object eraseWithStockRewriter(const Call &call) {
  py::PyOperationRef handle = toHandle(call.get(1, "op"), Named{"the op"});
  checkErasable(handle->getContext(), live(*handle.get()));
  return call.proceed();
}

nb::object detachOp(const Call &call) {
  Operation *op = selfOp(call);
  if (CheckedRewriter *rewriter = rewriterFor(op, {"detach", Change::Remove}))
    rewriter->prepareToDetach(op);
  return call.proceed();
}

template <typename List> Operation *ownerOfSelf(const Call &call) {
  return live(*holderOf(nb::cast<List &>(call.get(0))).get());
}

nb::object setAttribute(const Call &call) {
  if (!CallbackFrame::current() && !Watch::any())
    return call.proceed();
  Operation *op = ownerOfSelf<py::PyOpAttributeMap>(call);
  std::string_view name;
  bool isLabel =
      nb::try_cast(call.get(1, "name"), name) &&
      !StringRef(name).starts_with("sym_") &&
      !llvm::is_contained(op->getName().getAttributeNames(), StringRef(name));
  nb::object error;
  modifyInPlace(
      op,
      [&] {
        DictionaryAttr before = op->getAttrDictionary();
        if (!call.proceed())
          error = takeException();
        return op->getAttrDictionary() != before;
      },
      isLabel ? Change::EditLabels : Change::EditAttributes);
  if (error)
    reraise(error);
  return nb::none();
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
  CheckedRewriter *rewriter = rewriterFor(
      ownerOf(from), {"replace the uses of a value of", Change::ReplaceUses});
  if (Watch::any())
    for (Operation *user : from.getUsers())
      Watch::note(user, Extent::Uses);
  if (!rewriter)
    return from == to ? nb::none() : call.proceed();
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
  if (Arguments found = call.found; found.hasType)
    joinDefaultLocation(found);
  CheckedRewriter *rewriter = rewriterFor(owner, {"add a block to"});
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
  if (block->findAncestorOpInBlock(*region->getParentOp()))
    refuse(format("cannot move a block of {0}: the destination is inside it",
                  describe(owner)));
  CheckedRewriter *rewriter = rewriterFor(owner, {"move a block of"});
  if (!rewriter &&
      !(rewriter = rewriterFor(region->getParentOp(), {"add a block to"})))
    return call.proceed();
  rewriter->moveBlock(block, region, region->end());
  Watch::note(region->getParentOp(), Extent::Blocks);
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
  return modify(call, block->getParentOp());
}

} // namespace

nb::object modify(const Call &call, Operation *op, Change::Kind kind) {
  nb::object result;
  modifyInPlace(
      op,
      [&] {
        // The driver's listener may call Python, which needs the error out of
        // the way.
        result = checked(call.proceed().release().ptr());
        return true;
      },
      kind);
  return result;
}

nb::object buildOpView(Call call) {
  call.checkArguments(/*from=*/1);
  return build(call, 11, /*needsLocation=*/true, call.get(0));
}

void eraseChecked(py::PyOperation &handle, function_ref<void()> erase) {
  Operation *op = live(handle);
  if (CheckedRewriter *rewriter = rewriterFor(op, {"erase", Change::Remove})) {
    rewriter->eraseOp(op);
    // A conversion destroys it only when it ends.
    return handle.setInvalid();
  }
  checkErasable(handle.getContext(), op);
  dropInnerUses(op);
  erase();
}

static Exports exports([](nb::module_ &) {
  Guard create = [](const Call &call) {
    return build(call, 7, /*needsLocation=*/true);
  };
  guard("OpView", {"build_generic"}, create);
  guard("Operation", {"create"}, create);
  guard("_OperationBase", {"clone"}, [](const Call &call) {
    requireOperands("clone", toOp(call.get(0), nullptr, Named{"self"}));
    return build(call, 1, /*needsLocation=*/false);
  });
  guard("InsertionPoint", {"insert"}, insertOp);

  guard("Block", {"append"}, appendOp);
  guard("_OperationBase", {"move_before"}, moveNextTo<false>);
  guard("_OperationBase", {"move_after"}, moveNextTo<true>);
  guard("_OperationBase", {"erase"}, eraseOp);
  guard("_OperationBase", {"detach_from_parent"}, detachOp);
  guard(nb::module_::import_("mlir.rewrite").attr("PatternRewriter"),
        {"erase_op"}, eraseWithStockRewriter);

  Guard modifySelf = [](const Call &call) {
    return modify(call, selfOp(call));
  };
  guardSetter("_OperationBase", "location", modifySelf);
  guard("Operation", {"replace_uses_of_with"}, [](const Call &call) {
    return modify(call, selfOp(call), Change::EditInputs);
  });
  guard("OpAttributeMap", {"__setitem__", "__delitem__"}, setAttribute);
  guard("SymbolTable", {"set_symbol_name", "set_visibility"},
        [](const Call &call) {
          return modify(
              call, toOp(call.get(0, "symbol"), nullptr, Named{"the symbol"}));
        });
  guard("SymbolTable", {"replace_all_symbol_uses"}, [](const Call &call) {
    UnseenChanges changes;
    return modify(call, toOp(call.get(2, "from_op"), nullptr, Named{"the op"}));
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
    return createBlock(call, ownerOfSelf<py::PyBlockList>(call));
  });
  guard("Block", {"append_to"}, appendBlockTo);
  guard("Block", {"add_argument"}, [](const Call &call) {
    return modify(call, selfBlock(call)->getParentOp());
  });
  guard("Block", {"erase_argument"}, eraseArgument);
});

} // namespace ext
