// Views of memory, and memory that `mem2reg` can turn into values.
#include "bindings/traits/scratch.h"
#include "bindings/traits/trait.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Interfaces/MemorySlotInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace ext {
namespace {

/// Null if the field is null or empty.
Value operandOf(Operation *op, const Field *field) {
  MutableOperandRange operands = getOperands(op, field);
  return operands.empty() ? Value() : operands[0].get();
}

struct ViewSource {
  const Field *field;
};

struct ViewView : View<ViewView, ViewLikeOpInterface::Trait> {
  using View::View;
  Value getViewSource() {
    return operandOf(*this, findState<ViewSource>(*this)->field);
  }
};

void addViewLike(OpDefinitionHandle &op, const Field *source) {
  op->getState<ViewSource>() = {source};
  op->addInterface<ViewLikeOpInterface::Model<ViewView>>();
  requireSoundLayout(*op);
}

/// `MemorySlot` in Python.
struct SlotObject {
  ValueObject ptr;
  TypeObject elemType;
};

SlotObject wrapSlot(ContextRef &context, const MemorySlot &slot) {
  return {wrapValue(context, slot.ptr), wrapType(context, slot.elemType)};
}

Value poison(OpBuilder &builder, Location location, Type type) {
  return ub::PoisonOp::create(builder, location, type);
}

/// Calls a method that gives values of those types, which is poison if the run
/// has failed: the pass cannot be stopped while it works on a slot.
template <typename... Args>
SmallVector<Value> askValues(Callback &method, Operation *op,
                             OpBuilder &builder, const MemorySlot &slot,
                             TypeRange types, Args... arguments) {
  SmallVector<Value> values;
  if (Scratch::build(method, op, builder, [&](Scratch &scratch) {
        values = scratch.toValues(
            scratch.call(wrapSlot(scratch.context, slot), arguments...),
            Named{"its result"});
        if (ValueRange(values).getTypes() != types)
          refuse(format(
              "it must return values of the types {0}, but returned {1}",
              nb::str(wrapTypes(scratch.context, types)).c_str(),
              nb::str(wrapTypes(scratch.context, ValueRange(values).getTypes()))
                  .c_str()));
        if (llvm::is_contained(values, slot.ptr) ||
            llvm::any_of(slot.ptr.getUsers(), [&](Operation *user) {
              return scratch.getBlock().findAncestorOpInBlock(*user);
            }))
          refuse("it cannot use the slot's pointer, which is going away");
      }))
    return values;
  return llvm::map_to_vector(
      types, [&](Type type) { return poison(builder, op->getLoc(), type); });
}

struct Access {
  /// Both are null if only the methods know.
  const Field *pointer, *stored;
  CallbackRef loadsFrom, storesTo, getStored, canRemove, remove;
};

struct AccessView : View<AccessView, PromotableMemOpInterface::Trait> {
  using View::View;

  bool loadsFrom(const MemorySlot &slot) {
    return holds(access().loadsFrom, slot, isOn(slot) && hasResult());
  }
  bool storesTo(const MemorySlot &slot) {
    return holds(access().storesTo, slot, isOn(slot) && access().stored);
  }
  Value getStored(const MemorySlot &slot, OpBuilder &builder, Value reaching,
                  const DataLayout &) {
    if (access().getStored)
      return askValues(*access().getStored, *this, builder, slot, slot.elemType,
                       reaching)[0];
    Value stored = operandOf(*this, access().stored);
    return stored ? stored : reaching;
  }
  bool canUsesBeRemoved(const MemorySlot &slot,
                        const SmallPtrSetImpl<OpOperand *> &uses,
                        SmallVectorImpl<OpOperand *> &, const DataLayout &) {
    Operation *op = *this;
    Value stored = operandOf(op, access().stored);
    // Whatever the methods say, what is not built by one must have the type.
    bool fits =
        llvm::all_of(uses,
                     [&](OpOperand *use) { return use->get() == slot.ptr; }) &&
        (access().remove || !hasResult() ||
         op->getResultTypes() == TypeRange(slot.elemType)) &&
        (access().getStored ||
         (stored ? stored.getType() == slot.elemType && stored != slot.ptr
                 : !storesTo(slot)));
    return fits &&
           holds(access().canRemove, slot,
                 uses.size() == 1 && isOn(slot) && !hasOtherAttributes(op));
  }
  DeletionKind removeBlockingUses(const MemorySlot &slot,
                                  const SmallPtrSetImpl<OpOperand *> &,
                                  OpBuilder &builder, Value reaching,
                                  const DataLayout &) {
    Operation *op = *this;
    if (access().remove)
      op->replaceAllUsesWith(askValues(*access().remove, op, builder, slot,
                                       op->getResultTypes(), reaching));
    else if (hasResult())
      op->getResult(0).replaceAllUsesWith(reaching);
    return DeletionKind::Delete;
  }

private:
  const Access &access() { return *findState<Access>(*this); }
  bool hasResult() { return getOperation()->getNumResults() != 0; }
  bool isOn(const MemorySlot &slot) {
    return operandOf(*this, access().pointer) == slot.ptr;
  }
  /// The pass asks each op of a block about each slot.
  bool holds(const CallbackRef &method, const MemorySlot &slot,
             bool otherwise) {
    Operation *op = *this;
    if (!method || !llvm::is_contained(op->getOperands(), slot.ptr))
      return otherwise;
    bool answer = false;
    return method->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
      answer = bool(nb::bool_(
          ran(fn(wrapOp(frame.context, op), wrapSlot(frame.context, slot)))));
    }) && answer;
  }
};

void addAccess(OpDefinitionHandle &op, const Field *pointer,
               const Field *stored) {
  op->getState<Access>() = {pointer,
                            stored,
                            op.method("loads_from"),
                            op.method("stores_to"),
                            op.method("get_stored"),
                            op.method("can_uses_be_removed"),
                            op.method("remove_blocking_uses")};
  op->addInterface<PromotableMemOpInterface::Model<AccessView>>();
  requireSoundLayout(*op);
}

struct Allocation {
  const Field *initial;
  CallbackRef getSlots, getDefault;
};

/// The one thing that is kept at `pointer`, as far as there is any telling.
Type findElementType(Value pointer, Value initial) {
  if (auto memref = dyn_cast<BaseMemRefType>(pointer.getType()))
    return memref.hasStaticShape() && memref.getNumElements() == 1
               ? memref.getElementType()
               : Type();
  if (initial)
    return initial.getType();
  for (Operation *user : pointer.getUsers())
    if (const Access *access = findState<Access>(user);
        access && operandOf(user, access->pointer) == pointer) {
      if (Value stored = operandOf(user, access->stored))
        return stored.getType();
      if (user->getNumResults() == 1)
        return user->getResult(0).getType();
    }
  return {};
}

/// The ops of the LLVM dialect would take its bits apart, and abort.
bool isBeyondLLVM(const MemorySlot &slot) {
  return !LLVM::isCompatibleType(slot.elemType) &&
         llvm::any_of(slot.ptr.getUsers(), [](Operation *user) {
           return isa_and_present<LLVM::LLVMDialect>(user->getDialect());
         });
}

/// The pass takes the default value to be set once for the whole region. So an
/// allocation also stores its own, and in a loop each one starts afresh.
struct AllocationView
    : View<AllocationView, PromotableAllocationOpInterface::Trait,
           PromotableMemOpInterface::Trait> {
  using View::View;

  SmallVector<MemorySlot> getPromotableSlots() {
    Operation *op = *this;
    SmallVector<MemorySlot> slots;
    if (Run::currentHasFailed())
      return {};
    if (const CallbackRef &method = allocation().getSlots) {
      if (!method->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
            forEachItem(ran(fn(wrapOp(frame.context, op))), Named{"its result"},
                        "a list", [&](nb::handle item) {
                          slots.push_back(toSlot(item));
                        });
          }))
        return {};
    } else if (allocation().getDefault || !hasOtherAttributes(op)) {
      if (Type type = findElementType(op->getResult(0), getInitial()))
        slots.push_back({op->getResult(0), type});
    }
    llvm::erase_if(slots, [&](const MemorySlot &slot) {
      return (getInitial() && getInitial().getType() != slot.elemType) ||
             isBeyondLLVM(slot);
    });
    return slots;
  }
  Value getDefaultValue(const MemorySlot &slot, OpBuilder &builder) {
    builder.setInsertionPointToStart(
        &getOperation()->getParentRegion()->front());
    return poison(builder, getLoc(), slot.elemType);
  }
  void handleBlockArgument(const MemorySlot &, BlockArgument, OpBuilder &) {}
  std::optional<PromotableAllocationOpInterface>
  handlePromotionComplete(const MemorySlot &, Value unset, OpBuilder &) {
    Operation *op = *this;
    if (unset.use_empty())
      unset.getDefiningOp()->erase();
    if (!op->use_empty())
      return cast<PromotableAllocationOpInterface>(op);
    op->erase();
    return std::nullopt;
  }

  bool loadsFrom(const MemorySlot &) { return false; }
  bool storesTo(const MemorySlot &slot) {
    return slot.ptr.getDefiningOp() == getOperation();
  }
  Value getStored(const MemorySlot &slot, OpBuilder &builder, Value reaching,
                  const DataLayout &) {
    if (Value initial = getInitial())
      return initial;
    if (const CallbackRef &method = allocation().getDefault)
      return askValues(*method, *this, builder, slot, slot.elemType)[0];
    return reaching;
  }
  bool canUsesBeRemoved(const MemorySlot &,
                        const SmallPtrSetImpl<OpOperand *> &,
                        SmallVectorImpl<OpOperand *> &, const DataLayout &) {
    return false;
  }
  DeletionKind removeBlockingUses(const MemorySlot &,
                                  const SmallPtrSetImpl<OpOperand *> &,
                                  OpBuilder &, Value, const DataLayout &) {
    return DeletionKind::Keep;
  }

private:
  const Allocation &allocation() { return *findState<Allocation>(*this); }
  Value getInitial() { return operandOf(*this, allocation().initial); }

  MemorySlot toSlot(nb::handle item) {
    SlotObject *slot;
    if (!nb::try_cast(item, slot) || !slot)
      raiseWrongType(Named{"a slot"}, "a MemorySlot", item);
    Value pointer = toValue(slot->ptr, getContext(), Named{"a slot's ptr"});
    if (pointer.getDefiningOp() != getOperation())
      refuse("a slot's ptr must be a result of the op");
    return {pointer,
            toType(slot->elemType, getContext(), Named{"a slot's elem_type"})};
  }
};

void addAllocation(OpDefinitionHandle &op, const Field *initial) {
  op->getState<Allocation>() = {initial, op.method("get_promotable_slots"),
                                op.method("get_default_value")};
  op->addInterface<PromotableAllocationOpInterface::Model<AllocationView>>();
  op->addInterface<PromotableMemOpInterface::Model<AllocationView>>();
  requireSoundLayout(*op);
}

Exports exports("traits", [](nb::module_ &m) {
  m.def("view_like", addViewLike);
  nb::class_<SlotObject>(m, "MemorySlot", "Memory that holds one value.")
      .def(nb::init<ValueObject, TypeObject>(), "ptr"_a, "elem_type"_a)
      .def_ro("ptr", &SlotObject::ptr)
      .def_ro("elem_type", &SlotObject::elemType);
  m.def("promotable_access", addAccess, "op"_a, "pointer"_a.none(),
        "stored"_a.none());
  m.def("promotable_allocation", addAllocation, "op"_a, "initial"_a.none());
});

} // namespace
} // namespace ext
