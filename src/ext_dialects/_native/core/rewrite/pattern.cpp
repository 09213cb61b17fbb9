#include "core/rewrite/pattern.h"

#include "llvm/Support/SaveAndRestore.h"

#include <chrono>

namespace ext {
namespace {

/// Its address tells the patterns that stand for several.
constexpr char alternativesName[] = "rules";
thread_local StringRef lastAlternative;

using ApplyFn = function_ref<LogicalResult(Operation *, PatternRewriter &)>;

/// Keeps the statistics and the rewrite limit, and stops on failure.
class WatchedPattern : public RewritePattern {
public:
  WatchedPattern(StringRef root, unsigned benefit, MLIRContext *context)
      : RewritePattern(root, benefit, context), runtime(Runtime::get(context)) {
    // New patterns are the only sign that an unknown driver starts afresh.
    Run::thread().counter.reset();
  }

protected:
  LogicalResult attempt(StringRef name, ApplyFn apply, Operation *op,
                        PatternRewriter &rewriter) const;

  const std::shared_ptr<Runtime> runtime;
};

class DynamicPattern final : public WatchedPattern {
public:
  DynamicPattern(StringRef root, unsigned benefit, StringRef name,
                 MLIRContext *context, PatternFn apply)
      : WatchedPattern(root, benefit, context), apply(std::move(apply)) {
    setDebugName(StringAttr::get(context, name));
  }
  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return attempt(getDebugName(), apply, op, rewriter);
  }

private:
  const PatternFn apply;
};

class AlternativesPattern final : public WatchedPattern {
public:
  AlternativesPattern(StringRef root, unsigned benefit, MLIRContext *context,
                      std::shared_ptr<const Alternatives> all)
      : WatchedPattern(root, benefit, context), all(std::move(all)) {
    setDebugName(alternativesName);
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    SmallVector<unsigned, 8> positions;
    // A profile says why each did not match.
    if (runtime->profile)
      llvm::append_range(positions, llvm::seq<unsigned>(all->names.size()));
    else
      all->find(op, positions);
    for (unsigned position : positions) {
      auto apply = [&](Operation *op, PatternRewriter &rewriter) {
        return all->apply(position, op, rewriter);
      };
      lastAlternative = all->names[position];
      if (succeeded(attempt(lastAlternative, apply, op, rewriter)))
        return success();
    }
    return failure();
  }

private:
  const std::shared_ptr<const Alternatives> all;
};

LogicalResult applyAndRecord(StringRef name, ApplyFn apply, Operation *op,
                             PatternRewriter &rewriter,
                             PatternProfile &profile) {
  using Clock = std::chrono::steady_clock;
  std::string root = op->getName().getStringRef().str();
  Location location = op->getLoc();
  std::string reason;
  llvm::SaveAndRestore recording(Run::thread().matchFailure, &reason);
  Clock::time_point start = Clock::now();
  LogicalResult result = apply(op, rewriter);
  std::chrono::duration<double> elapsed = Clock::now() - start;

  std::lock_guard lock(profile.mutex);
  PatternProfile::Totals &totals = profile.totals[{name.str(), root}];
  ++totals.attempts;
  totals.matches += succeeded(result);
  totals.seconds += elapsed.count();
  if (profile.tracing)
    profile.trace.push_back({name.str(), root, format("{0}", location),
                             succeeded(result) ? "" : reason,
                             succeeded(result)});
  return result;
}

LogicalResult WatchedPattern::attempt(StringRef name, ApplyFn apply,
                                      Operation *op,
                                      PatternRewriter &rewriter) const {
  Run::ThreadState &thread = Run::thread();
  Run *run = thread.run;
  DriverScope *driver = thread.driver;
  if (!run || !run->hasFailed()) {
    std::shared_ptr<PatternProfile> profile = runtime->profile;
    std::shared_ptr<RewriteCounter> counter =
        driver ? nullptr : RewriteCounter::withoutDriver(op);
    LogicalResult result =
        profile ? applyAndRecord(name, apply, op, rewriter, *profile)
                : apply(op, rewriter);
    if (succeeded(result) && counter)
      counter->count(name);
    else if (succeeded(result) && driver->kind == DriverScope::Kind::Greedy)
      driver->counter.count(name);
    if (!run || !run->hasFailed())
      return result;
  }
  if (driver)
    driver->halt(rewriter, *getRootKind());
  // `op` may be gone, so no other pattern may be tried on it.
  return success(!driver || driver->kind != DriverScope::Kind::Conversion);
}

} // namespace

StringRef nameOfMatched(const Pattern &pattern) {
  return pattern.getDebugName().data() == alternativesName
             ? lastAlternative
             : pattern.getDebugName();
}

void addAlternatives(RewritePatternSet &patterns, StringRef root,
                     unsigned benefit,
                     std::shared_ptr<const Alternatives> all) {
  patterns.add(std::make_unique<AlternativesPattern>(
      root, benefit, patterns.getContext(), std::move(all)));
}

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
