#include "bindings/traits/scratch.h"

#include "core/ir/visibility.h"
#include "core/runtime/diagnostics.h"
#include "core/traits/traits.h"
#include "mlir/IR/Verifier.h"

namespace ext {
namespace {

Operation *createHolder(Location location) {
  OperationState state(location, "builtin.unrealized_conversion_cast");
  state.addRegion()->emplaceBlock();
  return Operation::create(state);
}

/// An exception may keep their handles, but they must not keep their operands.
void discard(ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    op->dropAllReferences();
    op->dropAllDefinedValueUses();
  }
  for (Operation *op : ops)
    op->erase();
}

SmallVector<Operation *> opsOf(Block &block) {
  return llvm::to_vector(llvm::make_pointer_range(block));
}

} // namespace

Scratch::Scratch(ContextRef &context, nb::handle method, Operation *op,
                 OpBuilder &builder)
    : context(context), method(method), op(op), builder(builder),
      holder(adopt(context, createHolder(op->getLoc()))) {}

bool Scratch::build(Callback &method, Operation *op, OpBuilder &builder,
                    function_ref<void(Scratch &)> body) {
  return method.invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
    Scratch scratch(frame.context, fn, op, builder);
    llvm::scope_exit clear([&] {
      if (isValid(*scratch.holder.get()))
        for (Block &block : addressOf(*scratch.holder.get())->getRegion(0))
          discard(opsOf(block));
    });
    py::PyThreadContextEntry::pushInsertionPoint(nb::handle(
        stock.insertionPoint)(wrapBlock(frame.context, &scratch.getBlock())));
    body(scratch);
    if (!frame.emittedError)
      scratch.commit();
  });
}

Block &Scratch::getBlock() {
  Region &region = live(*holder.get())->getRegion(0);
  if (!region.hasOneBlock())
    refuse("it may build ops where it is called, but no blocks");
  return region.front();
}

bool Scratch::isNew(Value value) {
  Operation *owner = ownerOf(value);
  return owner && addressOf(*holder.get())->isProperAncestor(owner);
}

void Scratch::checkUsable(Value value, What what) {
  if (value.getDefiningOp() == op)
    refuse(format("{0} cannot be a result of the op itself", what()));
  if (value.getParentBlock() != &getBlock() &&
      !isVisibleAt(value, builder.getInsertionBlock(),
                   builder.getInsertionPoint()))
    refuse(format("{0} must be a value that the op could use, or one that was "
                  "built at the current insertion point",
                  what()));
}

Value Scratch::toValue(nb::handle object, What what) {
  Value value = ext::toValue(object, op->getContext(), what);
  checkUsable(value, what);
  return value;
}

SmallVector<Value> Scratch::toValues(nb::handle object, What what) {
  SmallVector<Value> values;
  if (!object.is_none())
    appendValues(object, op->getContext(), what, values);
  for (Value value : values)
    checkUsable(value, what);
  return values;
}

void Scratch::commit() {
  SmallVector<Operation *> ops = opsOf(getBlock());
  for (Operation *built : ops) {
    if (built->hasTrait<OpTrait::IsTerminator>())
      refuse(format("it cannot build the terminator '{0}'", built->getName()));
    forEachOp(built, [&](Operation *user) {
      for (Value operand : user->getOperands())
        if (!isNew(operand))
          checkUsable(operand, [&] {
            return format("an operand of '{0}'", user->getName());
          });
    });
  }
  builder.getInsertionBlock()->getOperations().splice(
      builder.getInsertionPoint(), getBlock().getOperations());
  FirstError error(op->getContext());
  if (llvm::any_of(ops, [](Operation *op) { return failed(verify(op)); })) {
    std::string reason = error.text();
    discard(ops);
    refuse("it built an invalid op: " + reason);
  }
  for (Operation *built : ops)
    notifyInserted(builder, built);
}

} // namespace ext
