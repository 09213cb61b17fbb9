// MLIR's dialect conversion, made all or nothing.
#pragma once

#include "core/rewrite/pattern.h"
#include "mlir/Transforms/DialectConversion.h"

namespace ext {

using TypeConverterRef = std::shared_ptr<const TypeConverter>;

/// A converter that knows no type yet, and notes those it cannot convert so
/// that a failed conversion can name them.
std::shared_ptr<TypeConverter> makeTypeConverter();

/// Gets the converted values of each operand.
using ConversionFn = std::function<LogicalResult(
    Operation *, ArrayRef<ValueRange>, PatternRewriter &)>;

void addConversionPattern(RewritePatternSet &patterns, StringRef root,
                          unsigned benefit, StringRef name,
                          TypeConverterRef converter, ConversionFn fn);

/// Fails the run unless it is a conversion. A conversion pattern takes its
/// rewriter for a conversion's without checking.
bool checkInConversion(const Pattern &pattern);

/// Whether no type of the op's operands, results, block arguments or
/// signature as a symbol needs converting.
bool hasLegalTypes(const TypeConverter &converter, Operation *op);

struct Conversion {
  std::shared_ptr<ConversionTarget> target;
  ConversionConfig config;
  bool isFull = false;
  /// Whether Python decides what is legal.
  bool asksPython = false;

  /// Needs a current Run. On failure the IR is as it was, and the reason is in
  /// the run or in an error diagnostic.
  LogicalResult apply(Operation *root,
                      const FrozenRewritePatternSet &patterns) const;
};

/// Adds patterns that convert only the types of functions, calls, returns,
/// blocks, branches and `scf`.
void addStructuralConversions(RewritePatternSet &patterns,
                              TypeConverterRef converter);

/// Adds a pattern that rebuilds any op with its types converted.
void addTypeConversions(RewritePatternSet &patterns,
                        TypeConverterRef converter);

} // namespace ext
