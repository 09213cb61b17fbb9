// What every pattern that comes from Python has in common.
#pragma once

#include "core/rewrite/driver_scope.h"
#include "core/runtime/runtime.h"

namespace ext {

/// What patterns have done while someone was looking.
class PatternProfile {
public:
  struct Totals {
    size_t attempts = 0, matches = 0;
    double seconds = 0;
  };
  struct Attempt {
    std::string pattern, op, location, reason;
    bool matched;
  };

  explicit PatternProfile(bool tracing) : tracing(tracing) {}

  /// Says why the attempt under way on this thread does not match.
  static void noteReason(std::string reason);

  const bool tracing;
  std::mutex mutex;
  /// By the pattern's name and its root's.
  std::map<std::pair<std::string, std::string>, Totals> totals;
  std::vector<Attempt> trace;
};

using PatternFn = std::function<LogicalResult(Operation *, PatternRewriter &)>;

/// Adds a pattern that calls `fn`, with statistics, the rewrite limit and
/// stopping on failure.
void addPattern(RewritePatternSet &patterns, StringRef root, unsigned benefit,
                StringRef name, PatternFn fn);

/// Patterns of one root and one benefit, of which few can match any one op.
struct Alternatives {
  virtual ~Alternatives() = default;
  /// Appends the positions of those that may match, in order.
  virtual void find(Operation *op, SmallVectorImpl<unsigned> &found) const = 0;
  virtual LogicalResult apply(unsigned position, Operation *op,
                              PatternRewriter &rewriter) const = 0;

  SmallVector<StringAttr> names;
};

/// Adds one pattern that stands for them all. A profile still sees each.
void addAlternatives(RewritePatternSet &patterns, StringRef root,
                     unsigned benefit, std::shared_ptr<const Alternatives> all);

/// The name of the pattern that this thread is applying or has just applied, or
/// that of its alternative.
StringRef nameOfMatched(const Pattern &pattern);

} // namespace ext
