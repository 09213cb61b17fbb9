// Python's end of a Run: raises its failure, and minds handles across it.
#pragma once

#include "bindings/runtime/callback.h"

namespace ext {

class PythonRun {
public:
  /// A run that does not change existing IR.
  PythonRun() { run.owner = this; }
  /// A run that rewrites what is in `root`.
  explicit PythonRun(py::PyOperationRef &root);
  ~PythonRun();

  static PythonRun *current() {
    Run *run = Run::current();
    return run ? static_cast<PythonRun *>(run->owner) : nullptr;
  }

  /// Stock passes erase ops without telling anyone. This notes the ops that
  /// have handles; those that are gone when the run ends are invalidated.
  void watchHandles();
  /// The same for only the handles that callbacks make.
  void watchNewHandles() { watching = true; }
  void stopWatching() { watched.clear(); }
  void watchKeptHandles(ArrayRef<Operation *> ops);
  /// Invalidates the watched ops that are gone already.
  void invalidateErased() const { invalidateErased(watched); }

  Operation *getRoot() const { return root; }

  // If the run failed, each replaces any Python error that is set.

  /// Raises what the callback raised.
  void raiseOwnException();
  /// Raises what the stock bindings would, caused by what the callback raised.
  void raiseAsMLIRError();

  /// Objects that one callback after another can use, if the last kept none.
  nb::object spareLocation, spareInsertionPoint, spareRewriter;

  /// A stock Python pass raised, and the stock bindings pass that on as it is.
  bool keepsException = false;
  /// Any pipeline may hold a Python pass, whose context must then be activated.
  static inline bool activatesContexts = false;

  Run run;

private:
  using Fingerprints = DenseMap<Operation *, llvm::hash_code>;
  void invalidateErased(Fingerprints ops) const;

  /// Tells an op from a later one at the same address.
  static llvm::hash_code fingerprint(Operation *op) {
    return llvm::hash_combine(op->getName(), op->getNumResults(),
                              op->getNumRegions());
  }

  ContextState *state = nullptr;
  Operation *root = nullptr;
  bool watching = false;
  Fingerprints watched;
};

} // namespace ext
