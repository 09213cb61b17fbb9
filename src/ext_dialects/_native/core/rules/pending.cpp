#include "core/rules/pending.h"

#include "core/rules/regions.h"
#include "mlir/IR/BuiltinOps.h"

namespace ext {
namespace {

/// A pattern with no converter is told what has replaced each operand. Unlike
/// `getRemappedValue`, that builds nothing, and allows several values.
struct Lookup : ConversionPattern {
  explicit Lookup(MLIRContext *context)
      : ConversionPattern(MatchAnyOpTypeTag(), 1, context) {}

  using ConversionPattern::matchAndRewrite;
  LogicalResult matchAndRewrite(Operation *, ArrayRef<ValueRange> operands,
                                ConversionPatternRewriter &) const override {
    found.assign(operands.begin(), operands.end());
    return success();
  }

  mutable SmallVector<SmallVector<Value, 1>> found;
};

bool isPending(Value value) { return !value.getParentRegion(); }

} // namespace

PendingValues::PendingValues(Match &match, const OpMaker &maker, Operation *op,
                             PatternRewriter &rewriter)
    : rewriter(rewriter) {
  if (!isConverting())
    return;
  visit(op);
  for (const RegionUse &use : maker.regions)
    if (use.source)
      match.region(*use.source).walk([&](Operation *inner) { visit(inner); });
}

PendingValues::~PendingValues() {
  for (auto [operand, value] : originals)
    operand->set(value);
  for (auto [cast, value] : casts) {
    cast->getResult(0).replaceAllUsesWith(value);
    cast->erase();
  }
}

void PendingValues::visit(Operation *op) {
  resolveOperands(op);
  if (op->getName().getDialectNamespace() != "affine")
    return;
  // These trace an index back as far as the top level of its scope.
  for (SmallVector<Operation *> users{op}; !users.empty();)
    for (Value operand : users.pop_back_val()->getOperands()) {
      Operation *producer = operand.getDefiningOp();
      Operation *parent = producer ? producer->getParentOp() : nullptr;
      if (parent && !parent->hasTrait<OpTrait::AffineScope>() &&
          isa<IndexType, BaseMemRefType>(operand.getType()) &&
          followed.insert(producer).second) {
        resolveOperands(producer);
        users.push_back(producer);
      }
    }
}

void PendingValues::resolveOperands(Operation *op) {
  if (llvm::none_of(op->getOperands(), isPending))
    return;
  Lookup lookup(op->getContext());
  (void)lookup.matchAndRewrite(op, rewriter);
  for (auto [operand, values] : llvm::zip(op->getOpOperands(), lookup.found)) {
    Value old = operand.get();
    if (!isPending(old) || values.empty() || llvm::any_of(values, isPending))
      continue;
    Value standIn = values.front();
    if (values.size() != 1 || standIn.getType() != old.getType()) {
      OpBuilder builder(op->getContext());
      builder.setInsertionPointAfterValue(values.back());
      auto cast = UnrealizedConversionCastOp::create(builder, old.getLoc(),
                                                     old.getType(), values);
      casts.emplace_back(cast, old);
      standIn = cast.getResult(0);
    }
    originals.emplace_back(&operand, old);
    operand.set(standIn);
  }
}

} // namespace ext
