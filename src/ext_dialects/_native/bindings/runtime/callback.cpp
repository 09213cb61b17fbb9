#include "bindings/runtime/callback.h"

#include "bindings/runtime/changes.h"
#include "bindings/runtime/convert.h"
#include "bindings/runtime/insertion.h"
#include "bindings/runtime/python_run.h"
#include "core/compat/native_thread.h"
#include "core/runtime/thread_pool.h"

#include <unistd.h>

namespace ext {
namespace {

/// Gives a DiagnosticError its place if it has none, and emits it if `emits`.
/// Returns whether that was done.
bool report(nb::handle error, nb::handle location, bool emits) {
  nb::object done = nb::steal(PyObject_CallMethod(error.ptr(), "_report", "OO",
                                                  location.ptr(),
                                                  emits ? Py_True : Py_False));
  PyErr_Clear();
  return done.is(Py_True);
}

/// Fails the current run with the Python error that is set. `location` is None
/// or where the callback was called.
void failRun(const std::string &where, nb::handle location) {
  nb::object exception = takeException();
  // A pass reports such an error as it does its own, and a driver raises it.
  if (PyErr_GivenExceptionMatches(exception.ptr(), locatedErrorClass().ptr()) &&
      report(exception, location, Run::thread().pass))
    if (PythonRun *run = PythonRun::current())
      run->wasReported = true;
  nb::object note = toStr(where);
  if (!where.empty() && !nb::steal(PyObject_CallMethod(
                            exception.ptr(), "add_note", "O", note.ptr())))
    PyErr_Clear();
  Run *run = Run::current();
  if (!run) {
    // Reached from C++ that we do not guard, so there is nobody to raise it to.
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
    PyErr_WriteUnraisable(note.ptr());
    return;
  }
  run->fail("Python raised an exception " + where,
            std::shared_ptr<void>(exception.release().ptr(), [](void *object) {
              withPython([&] { Py_DECREF(static_cast<PyObject *>(object)); });
            }));
}

/// CPython ends a daemon thread at exit by unwinding it, which MLIR's frames
/// would not survive.
[[noreturn]] void sleepForever() {
  for (;;)
    pause();
}

class Gil {
public:
  Gil() {
    try {
      state = PyGILState_Ensure();
    } catch (ThreadExit &) {
      sleepForever();
    }
  }
  ~Gil() { PyGILState_Release(state); }

private:
  PyGILState_STATE state;
};

/// Python's recursion limit knows nothing of MLIR's frames between callbacks.
void checkStack() {
  thread_local const char *floor = [] {
    ThreadStack stack = currentStack();
    return stack.lowest + std::min<size_t>(stack.size / 4, 1 << 20);
  }();
  if (static_cast<char *>(__builtin_frame_address(0)) < floor)
    raise(PyExc_RecursionError, "callbacks are nested too deeply");
}

nb::object locationObject(ContextRef &context, Location location) {
  PythonRun *run = PythonRun::current();
  if (!run || (run->spareLocation && Py_REFCNT(run->spareLocation.ptr()) > 1))
    return wrapLocation(context, location);
  if (!run->spareLocation)
    return run->spareLocation = wrapLocation(context, location);
  auto &spare = *nb::inst_ptr<py::PyLocation>(run->spareLocation);
  if (unwrap(spare.get()) != location)
    reconstruct(spare, context, wrap(location));
  return run->spareLocation;
}

/// The innermost callback whose IR holds `op`, and that has a say in `change`.
CallbackFrame *frameAround(Operation *op, Change change) {
  for (CallbackFrame *frame = CallbackFrame::current(); frame;
       frame = frame->outer) {
    const CallSite &site = frame->site;
    if (site.isStockPass &&
        !(change.kind == Change::Remove && op->isAncestor(site.passOp)))
      continue;
    Operation *subject = site.op ? site.op : site.passOp;
    if (site.rewriter
            ? site.rewriter->covers(op)
            : subject && (!op || topLevelOp(subject) == topLevelOp(op)))
      return frame;
  }
  return nullptr;
}

void tellAnalyses(Operation *op, Change::Kind kind) {
  if (!op)
    Watch::noteAll();
  else if (kind == Change::Move || kind == Change::Remove)
    Watch::notePlaced(op);
  else if (kind != Change::Fill && kind != Change::ReplaceUses)
    Watch::note(op, kind == Change::EditLabels       ? Extent::Labels
                    : kind == Change::EditAttributes ? Extent::Attributes
                    : kind == Change::EditInputs     ? Extent::Uses
                                                     : Extent::Blocks);
}

/// MLIR or a rewriter has its turn before and after such a callback.
void tellAnalysesOfCall(CallbackFrame *caller) {
  if (Watch::any() && (UnseenChanges::areDirectlyUnder(caller) ||
                       (caller && caller->site.rewriter)))
    Watch::noteAll();
}

} // namespace

void withPython(function_ref<void()> body) {
  onCallingThread([&] {
    Gil gil;
    catchUpWithErasures();
    body();
  });
}

CallbackFrame::CallbackFrame(ContextState &state, const CallSite &site)
    : context(state.getRef()), site(site), outer(innermost), state(state) {
  auto &stack = py::PyThreadContextEntry::getStack();
  stackSize = stack.size();
  if (!site.isStockPass || stack.empty() ||
      stack.back().getContext() != context.get() ||
      !stack.back().getLocation()) {
    nb::object location =
        locationObject(context, site.location ? site.location
                                              : UnknownLoc::get(state.context));
    if (site.rewriter)
      insertionPoint = takeInsertionPoint(*this);
    stack.emplace_back(py::PyThreadContextEntry::FrameKind::Location,
                       context.getObject(),
                       site.buildsDetached ? nb::object() : insertionPoint,
                       std::move(location));
  }
  tellAnalysesOfCall(outer);
  innermost = this;
  ++state.busy;
}

CallbackFrame::~CallbackFrame() {
  auto &stack = py::PyThreadContextEntry::getStack();
  while (stack.size() > stackSize)
    stack.pop_back();
  if (insertionPoint)
    returnInsertionPoint(*this);
  --state.busy;
  innermost = outer;
  tellAnalysesOfCall(outer);
}

CallbackRef Callback::create(ContextRef &context, nb::handle object,
                             std::string role) {
  CallbackRef callback(new Callback);
  callback->object = object.inc_ref().ptr();
  callback->state = &ContextState::of(context);
  callback->state->callbacks.insert(callback.get());
  callback->role = std::move(role);
  return callback;
}

Callback::~Callback() {
  if (object)
    withPython([&] {
      state->callbacks.erase(this);
      release();
    });
}

nb::object Callback::release() {
  state = nullptr;
  schema = nullptr;
  return nb::steal(std::exchange(object, nullptr));
}

nb::handle Callback::get() const {
  if (!object)
    raise(PyExc_RuntimeError,
          format("the Context of this {0} has been garbage-collected", role));
  return object;
}

bool Callback::invoke(const CallSite &site,
                      function_ref<void(nb::handle, CallbackFrame &)> body) {
  bool returned = false;
  withPython([&] { returned = invokeHere(site, body); });
  return returned;
}

bool Callback::invokeHere(
    const CallSite &site,
    function_ref<void(nb::handle, CallbackFrame &)> body) {
  if (Run::currentHasFailed())
    return false;
  // The callback may erase the op.
  std::optional<OperationName> name;
  if (Operation *subject = site.op ? site.op : site.passOp)
    name = subject->getName();
  auto where = [&] {
    return "in " + role + (name ? " on " + describe(*name, site.location) : "");
  };
  try {
    nb::object kept = nb::borrow(get());
    if (CallbackFrame::current())
      checkStack();
    CallbackFrame frame(*state, site);
    body(kept, frame);
    if (frame.emittedError && !site.isVerifier)
      Run::failCurrent("an error was emitted " + where());
    return !frame.emittedError;
  } catch (ThreadExit &) {
    sleepForever();
  } catch (...) {
    nb::object location = nb::none();
    if (state && site.location) {
      ContextRef context = state->getRef();
      location = wrapLocation(context, site.location);
    }
    setPythonError();
    failRun(where(), location);
    return false;
  }
}

CheckedRewriter *rewriterFor(Operation *op, Change change) {
  if (Watch::any())
    tellAnalyses(op, change.kind);
  // Either may give the payload of a transform a user that is outside it.
  if (CallbackFrame *current = CallbackFrame::current();
      current && current->site.buildsDetached && op &&
      (change.verb == "detach" ||
       !topLevelOp(op)->hasTrait<OpTrait::IsIsolatedFromAbove>()))
    current->hasBuiltDetached = true;
  CallbackFrame *frame = frameAround(op, change);
  if (!frame)
    return nullptr;
  const CallSite &site = frame->site;
  if (site.rewriter) {
    if (op && change.kind != Change::ReplaceUses)
      site.rewriter->checkNotReplaced(change.verb, op);
    return site.rewriter;
  }
  if (change.kind >= Change::EditInputs && change.kind <= Change::EditLabels &&
      op == site.op && site.beforeInputsChange) {
    site.beforeInputsChange();
    return nullptr;
  }
  const char *reason = nullptr;
  if (site.beforeInputsChange)
    reason = "a fold may change only the operands and attributes of its own op";
  else if (!site.passOp)
    reason = "only a pattern may change the IR, not a verifier, listener or "
             "other hook";
  else if ((change.kind == Change::Move || change.kind == Change::Remove) &&
           !(site.mayRemove && site.passOp->isProperAncestor(op)))
    reason = site.mayRemove ? "a pass may remove only what is inside its op"
                            : "a materialization may only build ops";
  if (reason)
    raise(PyExc_RuntimeError,
          format("cannot {0} {1}: {2}", change.verb,
                 op ? describe(op) : "a replaced block", reason));
  return nullptr;
}

void modifyInPlace(Operation *op, function_ref<bool()> change,
                   Change::Kind kind) {
  if (CheckedRewriter *rewriter = rewriterFor(op, {"modify", kind}))
    rewriter->modify(op, change);
  else
    change();
}

nb::handle locatedErrorClass() {
  static nb::handle type = PyErr_NewException(
      "ext_dialects._native._module.LocatedError", nullptr, nullptr);
  return type;
}

nb::handle verifyErrorClass() {
  static nb::handle type =
      PyErr_NewExceptionWithDoc("ext_dialects.VerifyError",
                                "Raise it in a verifier to reject an op, type "
                                "or attribute with a message.",
                                nullptr, nullptr);
  return type;
}

std::optional<std::string>
callVerifier(Callback &verifier, CallSite site,
             function_ref<nb::object(ContextRef &)> subject) {
  // Printing verifies, so a verifier that prints its op would never end.
  Run *run = Run::current();
  for (CallbackFrame *frame = CallbackFrame::current(); frame && site.op;
       frame = frame->outer)
    if (frame->site.isVerifier &&
        (frame->site.op == site.op || (run && run->printing)))
      return std::nullopt;

  site.isVerifier = true;
  std::optional<std::string> reason;
  bool returned =
      verifier.invoke(site, [&](nb::handle fn, CallbackFrame &frame) {
        nb::object answer = nb::steal(
            PyObject_CallOneArg(fn.ptr(), subject(frame.context).ptr()));
        if (!answer && PyErr_ExceptionMatches(locatedErrorClass().ptr())) {
          nb::object error = takeException();
          bool isReported =
              site.op &&
              report(error, wrapLocation(frame.context, site.location), true);
          reason = isReported ? "" : nb::str(error).c_str();
          return;
        }
        if (!answer) {
          if (!PyErr_ExceptionMatches(verifyErrorClass().ptr()))
            throw nb::python_error();
          reason = nb::cast<std::string>(nb::str(takeException())
                                             .attr("encode")("utf-8", "replace")
                                             .attr("decode")());
        } else if (answer.is_none() || answer.is(Py_True)) {
          return;
        } else if (!answer.is(Py_False) && typeNameOf(answer) != "bool") {
          raiseWrongType(Named{"a verifier's result"}, "True, False or None",
                         answer);
        } else if (nb::bool_(answer) || frame.emittedError) {
          return;
        }
        if (!reason || reason->empty())
          reason = format("was rejected by {0}",
                          nb::str(nb::getattr(fn, "__qualname__", fn)).c_str());
      });
  return returned || reason ? reason : "";
}

static Exports exports([](nb::module_ &m) {
  m.def("emit_error",
        [](py::PyLocation &location, const std::string &message,
           std::vector<std::pair<std::string, py::PyLocation>> notes) {
          InFlightDiagnostic error = emitError(unwrap(location.get()), message);
          for (auto &[text, place] : notes)
            error.attachNote(unwrap(place.get())) << text;
        });
  m.attr("LocatedError") = locatedErrorClass();
  m.attr("VerifyError") = verifyErrorClass();
});

} // namespace ext
