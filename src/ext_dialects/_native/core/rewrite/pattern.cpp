#include "core/rewrite/pattern.h"

#include "llvm/Support/SaveAndRestore.h"

#include <chrono>

namespace ext {
namespace {

class DynamicPattern final : public RewritePattern {
public:
  DynamicPattern(StringRef root, unsigned benefit, StringRef name,
                 MLIRContext *context, PatternFn apply)
      : RewritePattern(root, benefit, context), runtime(Runtime::get(context)),
        apply(std::move(apply)) {
    setDebugName(StringAttr::get(context, name));
    // New patterns are the only sign that an unknown driver starts afresh.
    Run::thread().counter.reset();
  }
  LogicalResult matchAndRewrite(Operation *, PatternRewriter &) const override;

private:
  LogicalResult applyAndRecord(Operation *op, PatternRewriter &rewriter,
                               PatternProfile &profile) const;

  const std::shared_ptr<Runtime> runtime;
  const PatternFn apply;
};

LogicalResult DynamicPattern::matchAndRewrite(Operation *op,
                                              PatternRewriter &rewriter) const {
  Run::ThreadState &thread = Run::thread();
  Run *run = thread.run;
  DriverScope *driver = thread.driver;
  if (!run || !run->hasFailed()) {
    std::shared_ptr<PatternProfile> profile = runtime->profile;
    std::shared_ptr<RewriteCounter> counter =
        driver ? nullptr : RewriteCounter::withoutDriver(op);
    LogicalResult result =
        profile ? applyAndRecord(op, rewriter, *profile) : apply(op, rewriter);
    if (succeeded(result) && counter)
      counter->count(getDebugName());
    else if (succeeded(result) && driver->kind == DriverScope::Kind::Greedy)
      driver->counter.count(getDebugName());
    if (!run || !run->hasFailed())
      return result;
  }
  if (driver)
    driver->halt(rewriter, *getRootKind());
  // `op` may be gone, so no other pattern may be tried on it.
  return success(!driver || driver->kind != DriverScope::Kind::Conversion);
}

LogicalResult DynamicPattern::applyAndRecord(Operation *op,
                                             PatternRewriter &rewriter,
                                             PatternProfile &profile) const {
  using Clock = std::chrono::steady_clock;
  std::string root = op->getName().getStringRef().str();
  Location location = op->getLoc();
  std::string reason;
  llvm::SaveAndRestore recording(Run::thread().matchFailure, &reason);
  Clock::time_point start = Clock::now();
  LogicalResult result = apply(op, rewriter);
  std::chrono::duration<double> elapsed = Clock::now() - start;

  std::lock_guard lock(profile.mutex);
  PatternProfile::Totals &totals = profile.totals[{getDebugName().str(), root}];
  ++totals.attempts;
  totals.matches += succeeded(result);
  totals.seconds += elapsed.count();
  if (profile.tracing)
    profile.trace.push_back(
        {getDebugName().str(), root, format("{0}", location),
         succeeded(result) ? "" : reason, succeeded(result)});
  return result;
}

} // namespace

void PatternProfile::noteReason(std::string reason) {
  if (std::string *wanted = Run::thread().matchFailure)
    *wanted = std::move(reason);
}

void addPattern(RewritePatternSet &patterns, StringRef root, unsigned benefit,
                StringRef name, PatternFn fn) {
  patterns.add(std::make_unique<DynamicPattern>(
      root, benefit, name, patterns.getContext(), std::move(fn)));
}

} // namespace ext
