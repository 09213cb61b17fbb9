// A user's `fold`.
#include "bindings/definition/accessors.h"
#include "bindings/definition/loaded.h"
#include "bindings/definition/values.h"
#include "core/ir/visibility.h"
#include "core/runtime/diagnostics.h"

namespace ext {
namespace {

/// Whether an attribute of type `found` cannot be a constant of type
/// `expected`. Constants of a dialect's own type are made of whatever it likes.
bool isMistyped(Type found, Type expected) {
  return found != expected && !isa<NoneType>(found) &&
         (expected.isIntOrIndexOrFloat() ||
          isa<ShapedType, ComplexType>(expected));
}

/// Whether it is an operand of `op`, or of the producer of one.
bool isNearby(Value value, ValueRange operands) {
  return llvm::any_of(operands, [&](Value operand) {
    Operation *producer = operand.getDefiningOp();
    return operand == value ||
           (producer && llvm::is_contained(producer->getOperands(), value));
  });
}

/// `operands` are those that the op had when its fold was called.
void checkUsable(Operation *op, ValueRange operands, Value value, What what) {
  if (value.getDefiningOp() == op ||
      !(isNearby(value, operands) ||
        (op->getBlock() &&
         isVisibleAt(value, op->getBlock(), op->getIterator()))))
    refuse(what() +
           " must be a value that the op could use, and so come before "
           "it; a fold cannot build ops");
}

/// Null if the item is the result itself, which is no replacement.
OpFoldResult toFoldResult(ContextRef &context, nb::handle item, OpResult result,
                          ArrayRef<Attribute> constants) {
  Operation *op = result.getOwner();
  auto what = [&] {
    return format("the fold of result #{0}", result.getResultNumber());
  };
  auto refuseType = [&](Type found) {
    refuse(format("{0} must have type {1}, but has type {2}", what(),
                  result.getType(), found));
  };

  if (peek<py::PyValue>(item, stock.value) || peekOperation(item)) {
    Value value = toValue(item, op->getContext(), what);
    if (value.getDefiningOp() == op)
      return {};
    checkUsable(op, op->getOperands(), value, what);
    if (value.getType() != result.getType())
      refuseType(value.getType());
    return value;
  }
  Attribute attr = AttributeConverter{context, {}, what}.convertToType(
      item, result.getType());
  if (auto typed = dyn_cast<TypedAttr>(attr);
      typed && isMistyped(typed.getType(), result.getType())) {
    bool isOperand = llvm::any_of(
        llvm::zip(constants, op->getOperandTypes()), [&](auto operand) {
          return std::get<0>(operand) == attr &&
                 std::get<1>(operand) == result.getType();
        });
    if (!isOperand)
      refuseType(typed.getType());
  }
  PythonDialect &dialect = DynamicOpDefinition::lookup(op)->getPythonDialect();
  if (!dialect.materializeFn && dialect.constantOps.empty())
    refuse(format("{0} is an attribute, but the dialect '{1}' has neither a "
                  "ConstantLike op nor materialize_constant",
                  what(), dialect.getNamespace()));
  return attr;
}

SmallVector<OpFoldResult, 2> callFold(nb::handle fn, ContextRef &context,
                                      Operation *op,
                                      ArrayRef<Attribute> constants) {
  nb::object adaptor = makeAdaptor(
      context, op,
      [&](unsigned i) {
        return wrapAttr(context,
                        i < constants.size() ? constants[i] : Attribute());
      },
      false);
  nb::object answer = fn(wrapOp(context, op), adaptor);
  if (answer.is_none())
    return {};
  // A list is the elements of one constant only for a shaped result.
  bool isList = PyList_Check(answer.ptr()) || PyTuple_Check(answer.ptr());
  if (isList && op->getNumResults() == 1 &&
      isa<ShapedType>(op->getResult(0).getType()))
    isList = nb::len(answer) == 1 && nb::inst_check(answer[0]);
  nb::tuple items = isList ? nb::tuple(answer) : nb::make_tuple(answer);
  if (items.size() != op->getNumResults())
    refuse(format("fold must return {0}, but returned {1}",
                  counted(op->getNumResults(), "value"), items.size()));
  SmallVector<OpFoldResult, 2> folded;
  for (OpResult result : op->getResults())
    if (!folded.emplace_back(toFoldResult(
            context, items[result.getResultNumber()], result, constants)))
      return {};
  if (op->hasTrait<OpTrait::ConstantLike>() &&
      !llvm::all_of(folded, llvm::IsaPred<Attribute>))
    refuse("the fold of a ConstantLike op must return an attribute");
  return folded;
}

/// The operands and attributes of an op before its fold changed them.
class Inputs {
public:
  explicit Inputs(Operation *op)
      : op(op), operands(op->getOperands()),
        attributes(op->getAttrDictionary()) {}

  bool hasChanged() const {
    return op->getOperands() != ValueRange(operands) ||
           op->getAttrDictionary() != attributes;
  }
  void checkOperands() const {
    for (Value operand : op->getOperands())
      if (!llvm::is_contained(operands, operand))
        checkUsable(op, operands, operand, Named{"a new operand"});
  }
  /// Raises unless the op can stay as it is now.
  void check() const {
    if (op->hasTrait<OpTrait::ConstantLike>())
      refuse("the fold of a ConstantLike op cannot change it");
    checkOperands();
    FirstError error(op->getContext());
    if (failed(op->getName().verifyInvariants(op)))
      refuse("the fold left its op invalid: " + error.text());
  }
  void restore() const {
    op->setOperands(operands);
    for (NamedAttribute attr : op->getAttrDictionary())
      op->removeAttr(attr.getName());
    op->setAttrs(attributes);
  }

private:
  Operation *op;
  SmallVector<Value> operands;
  DictionaryAttr attributes;
};

/// Drivers fold an op again for as long as it changes.
void countChange(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (DriverScope *driver = DriverScope::current())
    driver->counter.count(name);
  else
    RewriteCounter::withoutDriver(op)->count(name);
}

LogicalResult fold(Callback &callback, Operation *op,
                   ArrayRef<Attribute> constants,
                   SmallVectorImpl<OpFoldResult> &results) {
  std::optional<Inputs> before;
  auto save = [&] {
    if (!before)
      before.emplace(op);
  };
  CallSite site(op);
  site.beforeInputsChange = save;
  // The constants of a dataflow analysis are guesses until it is done.
  bool canChange = !Run::thread().barrier, hasChanged = false;
  SmallVector<OpFoldResult, 2> folded;
  bool returned =
      callback.invoke(site, [&](nb::handle fn, CallbackFrame &frame) {
        folded = callFold(fn, frame.context, op, constants);
        // What it returned may be an operand only by its own change.
        if (before && !folded.empty())
          before->checkOperands();
        if ((hasChanged =
                 canChange && folded.empty() && before && before->hasChanged()))
          before->check();
      });
  if (returned && hasChanged) {
    countChange(op);
    return success();
  }
  if (before)
    before->restore();
  if (!returned || folded.empty())
    return failure();
  results.append(folded);
  return success();
}

void setFold(OpDefinitionHandle &op, Function fn) {
  op->folders.insert(
      op->folders.begin(),
      [callback = op.hook(fn, "fold", PythonOps::InRewrites)](
          auto &&...arguments) { return fold(*callback, arguments...); });
}

Exports exports([](nb::module_ &m) { m.def("set_fold", setFold); });

} // namespace
} // namespace ext
