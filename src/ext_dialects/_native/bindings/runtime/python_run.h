// Python's end of a Run: raises its failure.
#pragma once

#include "bindings/runtime/callback.h"
#include "bindings/runtime/changes.h"

namespace ext {

class PythonRun {
public:
  /// A run that does not change existing IR.
  explicit PythonRun(Operation *subject = nullptr,
                     MLIRContext *context = nullptr)
      : run(subject, context) {
    run.owner = this;
  }
  /// Whether a run may also remove its root, or change the ops beside it.
  enum Reach { Inside, Around };
  /// A run that rewrites what is in `root`.
  explicit PythonRun(py::PyOperationRef &root, Reach reach = Around);
  ~PythonRun();

  static PythonRun *current() {
    Run *run = Run::current();
    return run ? static_cast<PythonRun *>(run->owner) : nullptr;
  }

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
  /// The exception has been emitted as a diagnostic, which says all of it.
  bool wasReported = false;
  /// Any pipeline may hold a Python pass, whose context must then be activated.
  static inline bool activatesContexts = false;
  /// Whether any has been made, registered or not.
  static inline bool hasPythonPasses = false;

  Run run;

private:
  ContextState *state = nullptr;
  Operation *root = nullptr;
  std::optional<UnseenChanges> changes;
  /// See `CallSite::allowRun`.
  std::shared_ptr<void> permit;
};

} // namespace ext
