// InferIntRangeInterface: the integers that an op's results can be.
#include "bindings/definition/accessors.h"
#include "bindings/definition/values.h"
#include "bindings/traits/trait.h"
#include "core/ir/dialect.h"
#include "core/traits/constant.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace ext {
namespace {

struct RangeHooks {
  /// Null for a constant, which has the range of its value.
  CallbackRef infer;
  CallbackRef rangeClass;
};

unsigned widthOf(Value value) {
  return ConstantIntRanges::getStorageBitwidth(value.getType());
}

nb::object wrapRange(nb::handle cls, Value value,
                     const IntegerValueRange &lattice) {
  if (!widthOf(value))
    return nb::none();
  const ConstantIntRanges &range = lattice.getValue();
  bool isSigned =
      widthOf(value) > 1 && !getElementTypeOrSelf(value).isUnsignedInteger();
  return cls(toPythonInt(isSigned ? range.smin() : range.umin(), isSigned),
             toPythonInt(isSigned ? range.smax() : range.umax(), isSigned),
             "umin"_a = toPythonInt(range.umin(), false),
             "umax"_a = toPythonInt(range.umax(), false));
}

/// Nothing if it does not fit.
std::optional<APInt> toNumber(nb::handle object, unsigned width,
                              bool isSigned) {
  APInt number = toAPInt(object);
  if (isSigned ? !number.isSignedIntN(width)
               : number.isNegative() || !number.isIntN(width))
    return std::nullopt;
  return number.sextOrTrunc(width);
}

std::optional<ConstantIntRanges> toBounds(nb::handle low, nb::handle high,
                                          unsigned width, bool isSigned) {
  auto min = toNumber(low, width, isSigned),
       max = toNumber(high, width, isSigned);
  if (!min || !max)
    return std::nullopt;
  return ConstantIntRanges::range(*min, *max, isSigned);
}

IntegerValueRange toRange(nb::handle cls, nb::handle object, OpResult result) {
  if (object.is_none())
    return IntegerValueRange::getMaxRange(result);
  auto what = [&] {
    return format("the range of result #{0}", result.getResultNumber());
  };
  if (!nb::isinstance(object, cls))
    raiseWrongType(what, "an IntRange or None", object);
  unsigned width = widthOf(result);
  if (!width)
    refuse(format("{0} must be None, since {1} is no integer", what(),
                  result.getType()));
  nb::object low = object.attr("low"), high = object.attr("high");
  auto range = toBounds(low, high, width, true);
  if (!range && !(range = toBounds(low, high, width, false)))
    refuse(format("{0} is from {1} to {2}, which does not fit {3}; if the op "
                  "wraps around, say so with IntRange.wrap",
                  what(), nb::str(low).c_str(), nb::str(high).c_str(),
                  result.getType()));
  return *range;
}

/// The analysis makes an attribute of a range of one number, and its passes an
/// op of that.
bool canBeConstant(OpResult result) {
  if (auto shaped = dyn_cast<ShapedType>(result.getType());
      shaped &&
      !(isa<VectorType, TensorType>(shaped) && shaped.hasStaticShape()))
    return false;
  const PythonDialect &dialect =
      DynamicOpDefinition::lookup(result.getOwner())->getPythonDialect();
  return getElementTypeOrSelf(result).isSignlessIntOrIndex() ||
         dialect.materializeFn || !dialect.constantOps.empty();
}

IntegerValueRange rangeOfConstant(Operation *op) {
  Attribute value = getConstantValue(op);
  SmallVector<APInt, 1> numbers;
  if (auto integer = dyn_cast_if_present<IntegerAttr>(value))
    numbers.push_back(integer.getValue());
  else if (auto dense = dyn_cast_if_present<DenseIntElementsAttr>(value))
    llvm::append_range(
        numbers, llvm::make_range(dense.begin(), dense.isSplat()
                                                     ? std::next(dense.begin())
                                                     : dense.end()));
  if (numbers.empty() || numbers[0].getBitWidth() != widthOf(op->getResult(0)))
    return IntegerValueRange::getMaxRange(op->getResult(0));
  ConstantIntRanges range = ConstantIntRanges::constant(numbers[0]);
  for (const APInt &number : numbers)
    range = range.rangeUnion(ConstantIntRanges::constant(number));
  return range;
}

/// Empty if the run has failed.
SmallVector<IntegerValueRange, 1>
askRanges(Operation *op, ArrayRef<IntegerValueRange> operands) {
  const RangeHooks &hooks = *findState<RangeHooks>(op);
  if (!hooks.infer)
    return {rangeOfConstant(op)};
  SmallVector<IntegerValueRange, 1> ranges;
  if (!hooks.infer->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
        nb::handle cls = hooks.rangeClass->get();
        nb::object adaptor = makeAdaptor(
            frame.context, op,
            [&](unsigned i) {
              return wrapRange(cls, op->getOperand(i), operands[i]);
            },
            /*withAttributes=*/false);
        nb::object answer = ran(fn(wrapOp(frame.context, op), adaptor));
        if (answer.is_none())
          return;
        bool isList = PyList_Check(answer.ptr()) || PyTuple_Check(answer.ptr());
        nb::tuple items = isList ? nb::tuple(answer) : nb::make_tuple(answer);
        if (items.size() != op->getNumResults())
          refuse(format("it must return {0}, but returned {1}",
                        counted(op->getNumResults(), "range"), items.size()));
        for (OpResult result : op->getResults())
          ranges.push_back(
              toRange(cls, items[result.getResultNumber()], result));
      }))
    ranges.clear();
  return ranges;
}

struct RangesView : View<RangesView, InferIntRangeInterface::Trait> {
  using View::View;

  /// What is never set counts as unreachable, and so as any range at all.
  void inferResultRangesFromOptional(ArrayRef<IntegerValueRange> operands,
                                     SetIntLatticeFn set) {
    Operation *op = *this;
    for (Region &region : op->getRegions())
      if (!region.empty())
        for (Value argument : region.getArguments())
          set(argument, IntegerValueRange::getMaxRange(argument));
    for (auto [operand, range] : llvm::zip(op->getOperands(), operands))
      if (widthOf(operand) && range.isUninitialized())
        return;
    SmallVector<IntegerValueRange, 1> ranges = askRanges(op, operands);
    for (auto [index, result] : llvm::enumerate(op->getResults())) {
      bool isKnown =
          !ranges.empty() && (canBeConstant(result) ||
                              !ranges[index].getValue().getConstantValue());
      set(result,
          isKnown ? ranges[index] : IntegerValueRange::getMaxRange(result));
    }
  }
};

void addRanges(OpDefinitionHandle &op, nb::type_object rangeClass) {
  op->getState<RangeHooks>() = {
      op.method("infer_result_ranges"),
      Callback::create(op.context, rangeClass, "IntRange")};
  op->addInterface<InferIntRangeInterface::Model<RangesView>>();
  requireSoundLayout(*op);
}

Exports exports("traits", [](nb::module_ &m) {
  m.def("int_ranges", addRanges);
  m.def("int_width", [](TypeObject type) {
    return ConstantIntRanges::getStorageBitwidth(
        toType(type, nullptr, Named{"the type"}));
  });
});

} // namespace
} // namespace ext
