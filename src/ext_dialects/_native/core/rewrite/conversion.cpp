#include "core/rewrite/conversion.h"

#include "core/rewrite/leftovers.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace ext {
namespace {

class FunctionConversion final : public ConversionPattern {
public:
  FunctionConversion(TypeConverterRef converter, StringRef root, StringRef name,
                     MLIRContext *context, ConversionFn fn)
      : ConversionPattern(*converter, root, 1, context), converter(converter),
        fn(std::move(fn)) {
    setDebugName(StringAttr::get(context, name));
  }

  using ConversionPattern::matchAndRewrite;
  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const override {
    return fn(op, operands, rewriter);
  }

private:
  TypeConverterRef converter;
  ConversionFn fn;
};

/// A copy of an op, for when MLIR fails too late to undo its changes.
class Backup {
public:
  explicit Backup(Operation *root) : root(root), copy(root->clone(originals)) {}
  ~Backup() { copy->erase(); }

  /// Leaves the IR, and so the handles on it, alone if nothing has changed.
  void restore() {
    if (OperationEquivalence::isEquivalentTo(root, copy,
                                             OperationEquivalence::None))
      return;
    root->setAttrs(copy->getAttrDictionary());
    if (root->getPropertiesStorage())
      root->copyProperties(copy->getPropertiesStorage());
    root->dropAllReferences();
    for (auto [region, saved] :
         llvm::zip(root->getRegions(), copy->getRegions()))
      region.takeBody(saved);
    root->setOperands(copy->getOperands());
    for (auto [index, successor] : llvm::enumerate(copy->getSuccessors()))
      root->setSuccessor(successor, index);
  }

  IRMapping originals;

private:
  Operation *root, *copy;
};

/// The driver does not convert a branch that is legal, or is never reached.
LogicalResult checkBranches(Operation *root) {
  Operation *stale = nullptr;
  forEachOp(root, [&](Operation *op) {
    auto branch =
        op->getNumSuccessors() ? dyn_cast<BranchOpInterface>(op) : nullptr;
    for (unsigned i = 0; branch && !stale && i < op->getNumSuccessors(); ++i) {
      SuccessorOperands operands = branch.getSuccessorOperands(i);
      auto arguments = op->getSuccessor(i)->getArguments();
      if (operands.size() != arguments.size() ||
          !llvm::all_of(arguments, [&](BlockArgument argument) {
            Value passed = operands[argument.getArgNumber()];
            return !passed || branch.areTypesCompatible(passed.getType(),
                                                        argument.getType());
          }))
        stale = op;
    }
  });
  if (!stale)
    return success();
  return stale->emitOpError("was not converted with the block that it goes to; "
                            "make it illegal, or if it is never "
                            "reached, run canonicalize first");
}

} // namespace

std::shared_ptr<TypeConverter> makeTypeConverter() {
  auto converter = std::make_shared<TypeConverter>();
  // The conversions that are added later are tried first.
  converter->addConversion([](Type type) -> std::optional<Type> {
    Run::thread().unconverted = type;
    return std::nullopt;
  });
  return converter;
}

void addConversionPattern(RewritePatternSet &patterns, StringRef root,
                          unsigned benefit, StringRef name,
                          TypeConverterRef converter, ConversionFn fn) {
  auto conversion = std::make_shared<FunctionConversion>(
      converter, root, name, patterns.getContext(), std::move(fn));
  addPattern(patterns, root, benefit, name,
             [conversion](Operation *op, PatternRewriter &rewriter) {
               return checkInConversion(*conversion)
                          ? conversion->matchAndRewrite(op, rewriter)
                          : failure();
             });
}

bool checkInConversion(const Pattern &pattern) {
  DriverScope *driver = DriverScope::current();
  if (driver && driver->kind == DriverScope::Kind::Conversion)
    return true;
  Run::failCurrent(format("'{0}' is a conversion pattern, so it needs "
                          "apply_partial_conversion or apply_full_conversion",
                          pattern.getDebugName()));
  return false;
}

bool hasLegalTypes(const TypeConverter &converter, Operation *op) {
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    if (!converter.isLegal(TypeRange(function.getArgumentTypes())) ||
        !converter.isLegal(TypeRange(function.getResultTypes())))
      return false;
  // Any other symbol, such as a global, has its type as an attribute too.
  if (isa<SymbolOpInterface>(op) && !isa<FunctionOpInterface>(op))
    for (NamedAttribute named : op->getAttrDictionary())
      if (auto held = dyn_cast<TypeAttr>(named.getValue()))
        if (Type converted = converter.convertType(held.getValue());
            converted && converted != held.getValue())
          return false;
  return converter.isLegal(op) &&
         llvm::all_of(op->getRegions(), [&](Region &region) {
           return converter.isLegal(&region);
         });
}

LogicalResult Conversion::apply(Operation *root,
                                const FrozenRewritePatternSet &patterns) const {
  Backup backup(root);
  ConversionTarget runTarget = *target;
  DriverScope scope(DriverScope::Kind::Conversion, root);
  scope.conversionTarget = &runTarget;

  Run::thread().unconverted = {};
  Leftovers leftovers(*target, runTarget, backup.originals, isFull);
  FrozenRewritePatternSet watched =
      leftovers.watch(patterns, root->getContext());
  LogicalResult result =
      isFull ? applyFullConversion(root, runTarget, watched, config)
             : applyPartialConversion(root, runTarget, watched, config);
  if (succeeded(result) && !Run::currentHasFailed() &&
      (!scope.hasConvertedBlocks || succeeded(checkBranches(root))))
    return success();
  if (!Run::currentHasFailed())
    leftovers.explainFailure();
  if (Run::thread().unconverted && !Run::currentHasFailed())
    emitError(root->getLoc())
        << "the TypeConverter has no conversion for "
        << Run::thread().unconverted << "; to keep a type, return it unchanged";
  backup.restore();
  return failure();
}

} // namespace ext
