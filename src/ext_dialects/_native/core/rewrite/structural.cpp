// Patterns that convert types and leave the ops as they are.
#include "core/rewrite/conversion.h"

#include "core/rewrite/driver_scope.h"
#include "core/rewrite/forwarding.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace ext {
namespace {

LogicalResult convertBlock(Block *block, const TypeConverter &converter,
                           ConversionPatternRewriter &rewriter) {
  auto signature = converter.convertBlockSignature(block);
  DriverScope::current()->hasConvertedBlocks = true;
  if (signature)
    rewriter.applySignatureConversion(block, *signature, &converter);
  return success(signature.has_value());
}

/// MLIR's pattern for functions converts only their entry blocks. This one goes
/// after any other, since the op's own conversion may see to its blocks.
struct LaterBlocksConversion final : ConversionPattern {
  LaterBlocksConversion(const TypeConverter &converter, MLIRContext *context)
      : ConversionPattern(converter, MatchAnyOpTypeTag(), /*benefit=*/0,
                          context) {}

  using ConversionPattern::matchAndRewrite;
  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange>,
                  ConversionPatternRewriter &rewriter) const override {
    for (Block *block : findBlocks(op))
      if (failed(convertBlock(block, *getTypeConverter(), rewriter)))
        return failure();
    rewriter.modifyOpInPlace(op, [] {});
    return success();
  }

  SmallVector<Block *> findBlocks(Operation *op) const {
    SmallVector<Block *> blocks;
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (!block.isEntryBlock() &&
            !getTypeConverter()->isLegal(TypeRange(block.getArgumentTypes())))
          blocks.push_back(&block);
    return blocks;
  }
};

/// Unlike MLIR's, it lets a value become any number, and converts the blocks
/// that it goes to if nothing has yet.
struct BranchConversion final
    : OpInterfaceConversionPattern<BranchOpInterface> {
  using OpInterfaceConversionPattern::OpInterfaceConversionPattern;

  LogicalResult
  matchAndRewrite(BranchOpInterface branch, ArrayRef<ValueRange> converted,
                  ConversionPatternRewriter &rewriter) const override {
    SmallVector<SmallVector<Value>, 2> passed(branch->getNumSuccessors());
    for (auto [index, values] : llvm::enumerate(passed)) {
      SuccessorOperands operands = branch.getSuccessorOperands(index);
      unsigned numProduced = operands.getProducedOperandCount();
      for (unsigned i : llvm::seq(numProduced, operands.size()))
        llvm::append_range(values, converted[operands.getOperandIndex(i)]);
      Block *block = branch->getSuccessor(index);
      if (!llvm::equal(TypeRange(block->getArguments().drop_front(numProduced)),
                       TypeRange(ValueRange(values))) &&
          failed(convertBlock(block, *getTypeConverter(), rewriter)))
        return failure();
    }
    rewriter.modifyOpInPlace(branch, [&] {
      for (auto [index, values] : llvm::enumerate(passed))
        branch.getSuccessorOperands(index).getMutableForwardedOperands().assign(
            values);
    });
    return success();
  }
};

} // namespace

void addStructuralConversions(RewritePatternSet &patterns,
                              TypeConverterRef converter) {
  auto add = [&](std::shared_ptr<RewritePattern> pattern,
                 std::function<bool(Operation *)> applies = nullptr) {
    pattern->setDebugName("add_structural_conversions");
    patterns.add(forwardTo(
        *pattern, std::nullopt,
        [pattern, applies, converter](Operation *op,
                                      PatternRewriter &rewriter) {
          return success((!applies || applies(op)) &&
                         checkInConversion(*pattern) &&
                         succeeded(pattern->matchAndRewrite(op, rewriter)));
        }));
  };
  MLIRContext *context = patterns.getContext();
  RewritePatternSet stock(context);
  populateAnyFunctionOpInterfaceTypeConversionPattern(stock, *converter);
  populateCallOpTypeConversionPattern(stock, *converter);
  populateReturnOpTypeConversionPattern(stock, *converter);
  scf::populateSCFStructuralTypeConversions(*converter, stock);
  for (std::unique_ptr<RewritePattern> &pattern : stock.getNativePatterns())
    add(std::move(pattern));
  add(std::make_shared<BranchConversion>(*converter, context));
  // Asked first, since a conversion pattern begins by converting the operands.
  auto blocks = std::make_shared<LaterBlocksConversion>(*converter, context);
  add(blocks,
      [blocks](Operation *op) { return !blocks->findBlocks(op).empty(); });
}

} // namespace ext
