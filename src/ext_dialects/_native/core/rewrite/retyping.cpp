// A pattern that rebuilds any op with its types converted.
#include "core/rewrite/conversion.h"

#include "core/rewrite/driver_scope.h"
#include "core/rewrite/forwarding.h"
#include "core/runtime/diagnostics.h"
#include "mlir/IR/BuiltinOps.h"

namespace ext {
namespace {

class Retyping final : public ConversionPattern {
public:
  /// It goes after any other, since an op may need more than new types.
  Retyping(TypeConverterRef converter, MLIRContext *context)
      : ConversionPattern(*converter, MatchAnyOpTypeTag(), /*benefit=*/0,
                          context),
        converter(converter) {
    setDebugName("add_type_conversions");
  }

  bool applies(Operation *op) const {
    return op->getBlock() && op != DriverScope::current()->root &&
           !isa<UnrealizedConversionCastOp>(op) &&
           (!hasLegalTypes(*converter, op) ||
            llvm::any_of(op->getAttrDictionary(), [&](NamedAttribute named) {
              return convert(named.getValue()) != named.getValue();
            }));
  }

  using ConversionPattern::matchAndRewrite;
  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> converted,
                  ConversionPatternRewriter &rewriter) const override {
    SmallVector<Value> operands;
    for (ValueRange values : converted)
      operands.push_back(values.size() == 1 ? values.front() : Value());
    SmallVector<Type> types;
    for (Type type : op->getResultTypes())
      types.push_back(converter->convertType(type));
    if (llvm::is_contained(operands, Value()) ||
        llvm::is_contained(types, Type()))
      return decline(op, "each operand and result must become exactly one");

    Operation *copy = rewriter.insert(Operation::create(
        op->getLoc(), op->getName(), types, operands,
        op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
        op->getSuccessors(), op->getNumRegions()));
    for (NamedAttribute named : op->getAttrDictionary())
      if (Attribute attr = convert(named.getValue()); attr != named.getValue())
        copy->setAttr(named.getName(), attr);
    for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
      rewriter.inlineRegionBefore(from, to, to.end());
      if (failed(rewriter.convertRegionTypes(&to, *converter)))
        return failure();
    }
    DriverScope::current()->hasConvertedBlocks |= op->getNumRegions() != 0;
    if (std::string reason = explainInvalid(copy); !reason.empty())
      return decline(op, reason);
    rewriter.replaceOp(op, copy);
    return success();
  }

private:
  /// A type that has no conversion to exactly one stays, and the op may well be
  /// invalid for that.
  Attribute convert(Attribute attr) const {
    auto held = dyn_cast<TypeAttr>(attr);
    if (!held)
      return attr;
    auto function = dyn_cast<FunctionType>(held.getValue());
    SmallVector<Type> inputs, results;
    Type type =
        !function ? converter->convertType(held.getValue())
        : succeeded(converter->convertTypes(function.getInputs(), inputs)) &&
                succeeded(
                    converter->convertTypes(function.getResults(), results))
            ? FunctionType::get(getContext(), inputs, results)
            : Type();
    return type ? TypeAttr::get(type) : attr;
  }

  /// Regions and branches come into line only later.
  static std::string explainInvalid(Operation *op) {
    if (op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>())
      return {};
    FirstError error(op->getContext());
    return failed(op->getName().verifyInvariants(op)) ? error.text() : "";
  }

  static LogicalResult decline(Operation *op, const std::string &reason) {
    if (ConversionTarget *target = DriverScope::current()->conversionTarget;
        target && target->isIllegal(op))
      op->emitOpError("needs a pattern of its own, since add_type_conversions "
                      "cannot rebuild it: ")
          << reason;
    return failure();
  }

  TypeConverterRef converter;
};

} // namespace

void addTypeConversions(RewritePatternSet &patterns,
                        TypeConverterRef converter) {
  auto pattern = std::make_shared<Retyping>(converter, patterns.getContext());
  // Asked first, since a conversion pattern begins by converting the operands.
  patterns.add(forwardTo(
      *pattern, std::nullopt,
      [pattern](Operation *op, PatternRewriter &rewriter) {
        return success(checkInConversion(*pattern) && pattern->applies(op) &&
                       succeeded(pattern->matchAndRewrite(op, rewriter)));
      }));
}

} // namespace ext
