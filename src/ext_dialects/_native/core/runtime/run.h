// One call from Python into MLIR, during which MLIR may call Python back.
#pragma once

#include "core/compat/drivers.h"

#include <atomic>
#include <mutex>

namespace ext {

class CallBarrier;
class HaltedRegion;
class RewriteCounter;

/// MLIR's hooks cannot carry an error out, so the first one is left here and
/// everything after it is skipped. Whoever began the run then raises it.
class Run {
public:
  /// Becomes the current run of this thread until destroyed. `subject` is the
  /// op that it works on, if that exists yet.
  Run(Operation *subject, MLIRContext *context);
  ~Run();
  Run(const Run &) = delete;

  /// The innermost run on this thread, or the one that it works for.
  static Run *current() { return thread().run; }
  static bool currentHasFailed() {
    Run *run = current();
    return run && run->hasFailed();
  }
  static void failCurrent(std::string message) {
    if (Run *run = current())
      run->fail(std::move(message));
  }

  bool hasFailed() const { return failed; }
  /// Records the first failure, and fails the pass that this thread is in.
  void fail(std::string message, std::shared_ptr<void> cause = nullptr);
  const std::string &getMessage() const { return message; }
  /// The Python exception behind the failure, if there is one.
  void *getCause() const { return cause.get(); }

  /// Null if it is not known, which keeps MLIR from using other threads.
  MLIRContext *const context;
  /// Keeps MLIR from using other threads.
  bool serial = false;
  /// The run only prints, which makes MLIR verify first.
  bool printing = false;
  /// Ops that are not in the IR use it, so each pass must be checked.
  bool hasOutsideUsers = false;
  /// What the bindings keep for the length of the run.
  void *owner = nullptr;

  /// What a thread is in the middle of.
  struct ThreadState {
    Run *run = nullptr;
    /// The op of the innermost pass, or else of the run.
    Operation *subject = nullptr;
    /// Whether the work on `subject` is shared out, once the pool has decided.
    std::optional<bool> isMostlyNative;
    Pass *pass = nullptr;
    class DriverScope *driver = nullptr;
    /// The region that a failed greedy driver must not see; see HaltedRegion.
    std::shared_ptr<HaltedRegion> halted;
    /// See RewriteCounter::withoutDriver.
    std::shared_ptr<RewriteCounter> counter;
    /// While `readAndUpgrade` reads: the versions that the IR records.
    DenseMap<class PythonDialect *, uint64_t> *savedVersions = nullptr;
    bool writesBytecode = false;
    /// The last type for which a TypeConverter had no conversion.
    Type unconverted = {};
    /// While a profile records a pattern: why that did not match.
    std::string *matchFailure = nullptr;
    /// Set for the length of a pass that solves a dataflow problem.
    const CallBarrier *barrier = nullptr;
    /// Whoever asks for a constant will compute with it, not merge or remake
    /// it.
    bool inPatternOrStockFold = false;
    /// In `canonicalize`, `sccp` or our own greedy driver.
    bool mergesConstants = false;
  };
  static ThreadState &thread() { return ofThread ? *ofThread : beginThread(); }

private:
  /// Unlike the state itself, it needs no test for construction at each use.
  static inline thread_local ThreadState *ofThread = nullptr;
  static ThreadState &beginThread();

  ThreadState outer;
  std::mutex mutex;
  std::atomic<bool> failed = false;
  std::string message;
  std::shared_ptr<void> cause;
};

} // namespace ext
