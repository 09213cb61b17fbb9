#include "core/traits/constant.h"

#include "core/ir/constant_value.h"
#include "core/ir/dialect.h"
#include "core/runtime/pass_hooks.h"
#include "core/runtime/run.h"
#include "core/traits/preflight.h"
#include "core/traits/traits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ext {
namespace {

struct ConstantState {
  const Field *value;
  /// Converting an array is too slow to repeat at each fold.
  Memo<std::pair<Attribute, Type>, Attribute> converted;
};

/// Spares programs that have none a look at the operands of every op.
std::atomic<bool> hasSeenMisfitIndex = false;

const Field &valueField(const DynamicOpDefinition &definition) {
  return *definition.findState<ConstantState>()->value;
}

Attribute storedIn(Operation *op) {
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  return definition.getAttr(OpInputs::of(op), valueField(definition));
}

/// `stored`, converted to the type of the op's one result if it can be.
Attribute valueOf(Operation *op, Attribute stored) {
  Type type = op->getResult(0).getType();
  if (fits(stored, type) || !isNumeric(type))
    return stored;
  Attribute converted = DynamicOpDefinition::lookup(op)
                            ->findState<ConstantState>()
                            ->converted.get({stored, type}, [&] {
                              return convertConstant(stored, type);
                            });
  if (!converted && type.isIndex())
    hasSeenMisfitIndex = true;
  return converted ? converted : stored;
}

/// The attribute in which such an op would keep `value`. Null if it cannot.
Attribute findStorage(const DynamicOpDefinition &definition, Attribute value,
                      Type type) {
  const Field &field = valueField(definition);
  for (const Field *other : definition.getFields(FieldKind::Attribute))
    if (other != &field && other->arity == Arity::Single &&
        !other->defaultValue)
      return {};
  auto allows = [&](Attribute stored) {
    Solutions solutions;
    return field.constraint->check(toEntity(stored), solutions) &&
           definition.getFields(FieldKind::Result)
               .front()
               ->constraint->check(type, solutions);
  };
  if (allows(value))
    return value;
  if (!isa<IntegerAttr, FloatAttr>(value) || !fits(value, type))
    return {};
  // A field that is an `int` or a `float` has 64 bits, whatever the result has.
  Builder builder(type.getContext());
  Attribute wide =
      convertConstant(value, isa<FloatAttr>(value) ? Type(builder.getF64Type())
                                                   : builder.getI64Type());
  return wide && convertConstant(wide, type) == value && allows(wide)
             ? wide
             : Attribute();
}

/// The op that `dialect` means by a bare value, if any.
const DynamicOpDefinition *findMaker(PythonDialect &dialect, Attribute value,
                                     Type type, Location location) {
  SmallVector<const DynamicOpDefinition *> able;
  for (const DynamicOpDefinition *definition : dialect.constantOps)
    if (findStorage(*definition, value, type))
      able.push_back(definition);
  if (able.size() < 2 || !dialect.materializeFn)
    return able.empty() ? nullptr : able.front();
  Operation *made = dialect.materializeFn(value, type, location);
  if (!made)
    return nullptr;
  llvm::scope_exit destroy([&] { made->destroy(); });
  return DynamicOpDefinition::lookup(made);
}

bool isMaker(const DynamicOpDefinition &definition, Operation *op,
             Attribute stored, Attribute value) {
  PythonDialect &dialect = definition.getPythonDialect();
  if (dialect.constantOps.size() == 1 ||
      (dialect.constantOps.front() == &definition && stored == value &&
       !dialect.materializeFn))
    return true;
  Type type = op->getResult(0).getType();
  return &definition == dialect.constantMakers.get({value, type}, [&] {
    return findMaker(dialect, value, type, op->getLoc());
  });
}

Attribute foldedAttribute(Operation *op) {
  Attribute stored = storedIn(op);
  // MLIR asserts that a constant folds, even one that would not verify.
  if (!stored)
    return UnitAttr::get(op->getContext());
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  Type type = op->getResult(0).getType();
  Attribute value = valueOf(op, stored);
  bool isQualified = hasOtherAttributes(op, {valueField(definition).attrName});
  bool isBare = !isQualified && isMaker(definition, op, stored, value);
  if (isBare &&
      llvm::all_of(op->getRawDictionaryAttrs(), [&](NamedAttribute attribute) {
        return llvm::is_contained(definition.getAttributeNames(),
                                  attribute.getName());
      }))
    return value;
  // Nothing is merged inside a pattern. Stock code aborts on an index that is
  // no number, so one is sealed only where the merging is known to be done.
  const Run::ThreadState &thread = Run::thread();
  bool isNumber = fits(value, type);
  if (isNumber &&
      (thread.inPatternOrStockFold
           ? !isQualified || type.isIndex()
           : !isQualified && type.isIndex() && !thread.mergesConstants))
    return value;
  bool meansValue = isBare || (isNumber && !isQualified);
  return Sealed{definition.getName(), op->getAttrDictionary(),
                meansValue ? value : Attribute()}
      .toAttribute();
}

LogicalResult foldConstant(Operation *op, ArrayRef<Attribute>,
                           SmallVectorImpl<OpFoldResult> &results) {
  if (op->getNumResults() != 1)
    return failure();
  results.push_back(foldedAttribute(op));
  return success();
}

bool isMisfit(Operation *op) {
  Type type = op->getResult(0).getType();
  Attribute stored = storedIn(op);
  return stored && isNumeric(type) && !fits(valueOf(op, stored), type);
}

/// Whether it is a stock op that does more than pass values on.
bool computes(Operation *op) {
  return op->isRegistered() && !DynamicOpDefinition::lookup(op) &&
         !op->hasTrait<OpTrait::IsTerminator>() && !isa<CallOpInterface>(op);
}

/// Stock code cannot be told that an index constant may not mean its value.
bool isDoubtfulIndex(Operation *op) {
  const DynamicOpDefinition &definition = *DynamicOpDefinition::lookup(op);
  bool hasOwnFold = definition.folders.size() > 1;
  return op->getResult(0).getType().isIndex() && !hasOwnFold &&
         hasOtherAttributes(op, {valueField(definition).attrName});
}

/// A constant may hold whatever its dialect likes, but a stock op that computes
/// with a number needs one.
LogicalResult verifyConstant(Operation *op) {
  if (!storedIn(op))
    return op->emitOpError("has no value");
  bool isUnfit = isMisfit(op);
  if (!isUnfit && !isDoubtfulIndex(op))
    return success();
  auto user = llvm::find_if(op->getUsers(), computes);
  if (user == op->user_end())
    return success();
  if (!isUnfit)
    return op->emitOpError(format(
        "is used by '{0}', which would take an index at its value whatever its "
        "other "
        "attributes are; give it a fold that returns the number it stands for",
        (*user)->getName()));
  return op->emitOpError(
      format("is used by '{0}', so its value must have type {1} or convert to "
             "it exactly, but is {2}",
             (*user)->getName(), op->getResult(0).getType(), storedIn(op)));
}

PassHook merging({"canonicalize", "sccp"}, [](Operation *,
                                              function_ref<void()> proceed) {
  llvm::SaveAndRestore merges(Run::thread().mergesConstants, true);
  proceed();
});

} // namespace

void addConstantLike(DynamicOpDefinition &op, const Field &value) {
  op.addTrait<OpTrait::ConstantLike>();
  op.getState<ConstantState>().value = &value;
  addStructuralVerifier(op, verifyConstant);
  op.folders.push_back(foldConstant);
  PythonDialect &dialect = op.getPythonDialect();
  dialect.constantOps.push_back(&op);
  dialect.constantMakers.clear();
  dialect.runtime->hasConstants = true;
}

Operation *createConstant(PythonDialect &dialect, Attribute folded, Type type,
                          Location location) {
  auto create = [&](OperationName name, NamedAttrList attributes) {
    return Operation::create(location, name, type, {}, std::move(attributes),
                             nullptr, {}, 0);
  };
  if (std::optional<Sealed> sealed = Sealed::of(folded);
      sealed && sealed->attributes)
    return create(OperationName(sealed->maker, type.getContext()),
                  sealed->attributes);
  Attribute value = unseal(folded);
  if (dialect.materializeFn)
    return dialect.materializeFn(value, type, location);
  for (DynamicOpDefinition *definition : dialect.constantOps)
    if (Attribute stored = findStorage(*definition, value, type))
      return create(
          definition->getOperationName(),
          ArrayRef(NamedAttribute(valueField(*definition).attrName, stored)));
  return nullptr;
}

bool isConstant(Operation *op) {
  return isa<arith::ConstantOp>(op) || op->hasTrait<OpTrait::ConstantLike>();
}

Attribute getConstantValue(Operation *op) {
  if (auto stock = dyn_cast<arith::ConstantOp>(op))
    return stock.getProperties().value;
  llvm::SaveAndRestore asOurs(Run::thread().inPatternOrStockFold, false);
  Attribute folded;
  matchPattern(op, m_Constant(&folded));
  return unseal(folded);
}

bool usesMisfitIndex(Operation *op) {
  return hasSeenMisfitIndex && computes(op) &&
         llvm::any_of(op->getOperands(), [](Value operand) {
           Operation *producer = operand.getDefiningOp();
           return producer && operand.getType().isIndex() &&
                  findState<ConstantState>(producer) && isMisfit(producer);
         });
}

} // namespace ext
