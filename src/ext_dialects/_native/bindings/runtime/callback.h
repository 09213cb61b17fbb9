// The one way for MLIR to hold and call Python objects.
#pragma once

#include "bindings/runtime/context_state.h"
#include "core/rewrite/rewriter.h"

namespace ext {

struct Schema;

/// Calls `body` with the GIL, on the thread that began the run. It must not
/// throw.
void withPython(function_ref<void()> body);

/// Where a callback is called.
struct CallSite {
  CallSite() = default;
  CallSite(Location location) : location(location) {}
  CallSite(Operation *op) : op(op), location(op->getLoc()) {}

  /// The op it is about. Without a rewriter, the IR around it is read-only.
  Operation *op = nullptr;
  /// The default location for the ops it builds.
  LocationAttr location;
  CheckedRewriter *rewriter = nullptr;
  /// Ops that are given no place stay detached, in spite of the rewriter.
  bool buildsDetached = false;
  /// If set, passes and drivers may run inside an op that the rewriter covers,
  /// for as long as what this returns for it is held. It may refuse.
  function_ref<std::shared_ptr<void>(Operation *)> allowRun = nullptr;
  /// For a pass: its op. It may change the IR directly, but remove only what is
  /// inside that, and only if `mayRemove`.
  Operation *passOp = nullptr;
  bool mayRemove = true;
  /// If set, the operands and attributes of `op` may change, after this is
  /// called.
  function_ref<void()> beforeInputsChange = nullptr;
  /// An emitted error is its answer, and does not fail the run.
  bool isVerifier = false;
  /// A function given to `PassManager.add`. As with the stock bindings, it has
  /// its caller's Location and InsertionPoint, and may change any op.
  bool isStockPass = false;
};

/// A callback under way on this thread.
class CallbackFrame {
public:
  CallbackFrame(ContextState &state, const CallSite &site);
  ~CallbackFrame();
  CallbackFrame(const CallbackFrame &) = delete;

  static CallbackFrame *current() { return innermost; }

  ContextRef context;
  const CallSite &site;
  CallbackFrame *const outer;
  /// The default InsertionPoint of a pattern; see `refresh`.
  nb::object insertionPoint;
  bool emittedError = false;
  bool hasBuiltDetached = false;

private:
  static inline thread_local CallbackFrame *innermost = nullptr;
  ContextState &state;
  size_t stackSize;
};

/// Owns a reference to a Python object, and drops it when destroyed or when its
/// context dies, whichever comes first.
class Callback {
public:
  /// `role` names it in errors: "verifier", "pattern 'fuse'".
  static CallbackRef create(ContextRef &context, nb::handle object,
                            std::string role);
  ~Callback();

  /// Raises if the object has been released. The caller holds the GIL.
  nb::handle get() const;
  PyObject *peek() const { return object; }
  StringRef getRole() const { return role; }

  /// Calls `body` with the object, through `withPython` and with
  /// the context, the location and the insertion point set. An exception fails
  /// the current run and gives false, as does a run that had already failed.
  bool invoke(const CallSite &site,
              function_ref<void(nb::handle, CallbackFrame &)> body);

  /// For the class of an op, type or attribute: its fields.
  Schema *schema = nullptr;

private:
  friend ContextState;
  Callback() = default;
  nb::object release();
  bool invokeHere(const CallSite &site,
                  function_ref<void(nb::handle, CallbackFrame &)> body);

  PyObject *object = nullptr;
  ContextState *state = nullptr;
  std::string role;
};

/// What is about to be done to an op.
struct Change {
  enum Kind {
    /// It stays where it is.
    Edit,
    /// The same, and only its operands or attributes change.
    EditInputs,
    /// The same, and only its attributes change.
    EditAttributes,
    /// The same, and the op does not define them.
    EditLabels,
    /// It gets another op in one of its blocks; see `announceInserted`.
    Fill,
    /// Only its users change.
    ReplaceUses,
    Move,
    /// It is erased or detached.
    Remove
  };
  /// Completes "cannot ... the op".
  StringRef verb;
  Kind kind = Edit;
};

/// The rewriter through which `op` must be changed, or null if it can be
/// changed directly. Refuses the change if a hook that may only read is looking
/// at it. Analyses are told of the change.
CheckedRewriter *rewriterFor(Operation *op, Change change);

/// Changes `op` in place, telling the driver if a pattern is running. `change`
/// returns whether it changed anything.
void modifyInPlace(Operation *op, function_ref<bool()> change,
                   Change::Kind kind = Change::Edit);

/// `ext_dialects.VerifyError`.
nb::handle verifyErrorClass();

/// The base of `ext_dialects.DiagnosticError`.
nb::handle locatedErrorClass();

/// Calls a user's verifier. Returns why it rejects, or nothing if it accepts;
/// the reason is empty if it has been reported some other way.
std::optional<std::string>
callVerifier(Callback &verifier, CallSite site,
             function_ref<nb::object(ContextRef &)> subject);

} // namespace ext
