#include "core/rewrite/to_llvm.h"

#include "core/rewrite/driver_scope.h"
#include "core/rewrite/forwarding.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "llvm/Support/SaveAndRestore.h"

namespace ext {
namespace {

/// `get` gives a converter, or null.
template <typename Get>
void forwardMaterializations(TypeConverter &to, Get get) {
  to.addSourceMaterialization([get](OpBuilder &builder, Type type,
                                    ValueRange inputs, Location location) {
    auto from = get();
    return from ? from->materializeSourceConversion(builder, location, type,
                                                    inputs)
                : Value();
  });
  to.addTargetMaterialization([get](OpBuilder &builder, TypeRange types,
                                    ValueRange inputs, Location location,
                                    Type original) {
    auto from = get();
    return from ? from->materializeTargetConversion(builder, location, types,
                                                    inputs, original)
                : SmallVector<Value>();
  });
}

/// The stock conversion of such a vector aborts.
bool hasUnfitElements(const TypeConverter &lender, Type type) {
  auto vector = dyn_cast<VectorType>(type);
  Type element = vector ? lender.convertType(vector.getElementType()) : Type();
  if (!element || (VectorType::isValidElementType(element) &&
                   LLVM::isCompatibleVectorType(VectorType::get(1, element))))
    return false;
  Run::failCurrent(format("{0} cannot be converted: LLVM has no vectors of {1}",
                          type, element));
  return true;
}

/// What the user's functions make of `type` is converted in its turn, so that
/// they can answer with `index` or a memref. Null is a failure.
std::optional<Type> convertFully(const TypeConverter &lender,
                                 const TypeConverter &added, Type type) {
  SmallVector<Type, 1> results;
  if (failed(added.convertType(type, results)) || results == ArrayRef(type))
    return hasUnfitElements(lender, type) ? std::optional(Type())
                                          : std::nullopt;
  constexpr unsigned limit = 64;
  thread_local unsigned depth = 0;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (results.size() != 1)
    Run::failCurrent(
        format("{0} must become one type in LLVM, but became {1}; use an "
               "!llvm.struct",
               type, results.size()));
  else if (depth > limit)
    Run::failCurrent(format("the conversion of {0} to LLVM never ends", type));
  else if (Type converted = lender.convertType(results.front()))
    return converted;
  else
    Run::failCurrent(
        format("{0} was converted to {1}, which LLVM has no type for", type,
               results.front()));
  return Type();
}

struct NoteBuilt final : ScopedListener {
  using ScopedListener::ScopedListener;
  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override {
    if (!previous.isSet())
      driver.built.insert(op);
    ForwardingListener::notifyOperationInserted(op, previous);
  }
  DriverScope &driver = *DriverScope::current();
};

LogicalResult applyOurs(RewritePattern &pattern, Operation *op,
                        PatternRewriter &rewriter) {
  if (!checkInConversion(pattern))
    return failure();
  if (!static_cast<ConversionPatternRewriter &>(rewriter)
           .getConfig()
           .allowPatternRollback) {
    Run::failCurrent(
        format("'{0}' cannot run with allow-pattern-rollback=false",
               pattern.getDebugName()));
    return failure();
  }
  NoteBuilt listener(rewriter);
  return pattern.matchAndRewrite(op, rewriter);
}

/// MLIR would undo a pattern that builds what it cannot convert, such as an
/// `scf.for`, and leave the pattern's op in silence.
void keepWhatIsBuilt(ConversionTarget &target, RewritePatternSet &patterns) {
  thread_local Operation *keeping = nullptr;
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    return std::exchange(keeping, nullptr) == op ? std::optional(true)
                                                 : std::nullopt;
  });
  addForAnyOp(patterns, /*benefit=*/0,
              [](Operation *op, PatternRewriter &rewriter) {
                DriverScope *driver = DriverScope::current();
                if (!driver || !driver->built.contains(op))
                  return failure();
                keeping = op;
                rewriter.modifyOpInPlace(op, [] {});
                return success();
              });
}

class ToLLVM final : public ConvertToLLVMPatternInterface {
public:
  ToLLVM(Dialect *dialect, PopulateFn populate)
      : ConvertToLLVMPatternInterface(dialect), populate(std::move(populate)) {}

  void populateConvertToLLVMConversionPatterns(
      ConversionTarget &target, LLVMTypeConverter &converter,
      RewritePatternSet &patterns) const override {
    RewritePatternSet ours(getContext());
    auto borrowed = std::make_shared<BorrowedConverter>(converter);
    populate(borrowed, ours);
    addForAnyOp(
        patterns, /*benefit=*/0, [borrowed](Operation *, PatternRewriter &) {
          if (borrowed->isSpoilt())
            Run::failCurrent("a type could not be converted when this "
                             "PassManager last ran; make a new PassManager");
          return failure();
        });
    RewritePatternSet separate(getContext());
    for (std::unique_ptr<RewritePattern> &each : ours.getNativePatterns())
      if (!addSeparately(separate, *each))
        separate.add(std::move(each));
    for (std::unique_ptr<RewritePattern> &each : separate.getNativePatterns()) {
      std::shared_ptr<RewritePattern> pattern = std::move(each);
      patterns.add(
          forwardTo(*pattern, std::nullopt,
                    [pattern](Operation *op, PatternRewriter &rewriter) {
                      return applyOurs(*pattern, op, rewriter);
                    }));
    }
    keepWhatIsBuilt(target, patterns);
  }

private:
  PopulateFn populate;
};

} // namespace

BorrowedConverter::BorrowedConverter(TypeConverter &converter) {
  // The lender holds the only count, and so ends it.
  std::shared_ptr<TypeConverter> token(&converter, [](TypeConverter *) {});
  converter.addConversion([token](Type) { return std::optional<Type>(); });
  lender = token;
}

TypeConverterRef BorrowedConverter::makeProxy() const {
  auto get = [lender = lender] {
    if (lender.expired())
      Run::failCurrent(
          "this TypeConverter belongs to a conversion to LLVM that is over");
    return lender.lock();
  };
  auto proxy = std::make_shared<TypeConverter>();
  proxy->addConversion([get](Type type, SmallVectorImpl<Type> &results) {
    auto converter = get();
    return std::optional(converter ? converter->convertType(type, results)
                                   : failure());
  });
  forwardMaterializations(*proxy, get);
  return proxy;
}

void BorrowedConverter::extend(TypeConverterRef added) {
  if (!isOpen)
    refuse("functions can be added to this TypeConverter only inside "
           "populate_llvm_conversion");
  TypeConverter &converter = *lender.lock();
  converter.addConversion([&converter, added, spoilt = spoilt](Type type) {
    std::optional<Type> converted = convertFully(converter, *added, type);
    if (Run::currentHasFailed())
      *spoilt = true;
    return converted;
  });
  forwardMaterializations(converter, [added] { return added; });
}

void addLLVMConversion(PythonDialect &dialect, PopulateFn populate) {
  dialect.addInterface(std::make_unique<ToLLVM>(&dialect, std::move(populate)));
}

} // namespace ext
