#include "bindings/runtime/python_run.h"

#include "bindings/handles/ownership.h"
#include "core/runtime/outside_uses.h"
#include "core/traits/preflight.h"

namespace ext {

PythonRun::PythonRun(py::PyOperationRef &handle, Reach reach)
    : PythonRun(live(*handle.get()), contextOf(handle)) {
  Operation *op = live(*handle.get());
  if (CheckedRewriter *rewriter =
          rewriterFor(op, {"run passes or patterns on"})) {
    const CallSite &site = CallbackFrame::current()->site;
    if (reach == Around || site.rewriter != rewriter || !site.allowRun)
      raise(PyExc_RuntimeError,
            format("cannot run passes or patterns on {0} from inside {1}",
                   describe(op),
                   site.allowRun ? "a transform op, except with a PassManager "
                                   "or the greedy or the walk driver"
                                 : "a pattern that is rewriting the same IR"));
    permit = site.allowRun(op);
  }
  if (ContextState::isActive(op->getContext())) {
    // Inside a callback, a driver may hold ops aside.
    bool looksForUses = permit || !CallbackFrame::current(), isUsed = false;
    auto noteUses = [&](Operation *each) {
      isUsed = isUsed || (looksForUses && isUsedOutside(each, op));
    };
    // The verifier raises, and says what is wrong.
    if (!hasSoundStructure(op, noteUses))
      handle.getObject().attr("verify")();
    run.hasOutsideUsers = isUsed && hasOutsideUsers(handle->getContext(), op);
    if (std::string reason =
            run.hasOutsideUsers ? explainEndangeredUse(op) : "";
        !reason.empty())
      refuse("cannot run passes or patterns: " + reason);
  }
  root = op;
  changes.emplace();
  state = &ContextState::of(handle->getContext());
  if (activatesContexts)
    state->activate();
  state->prepareForPasses();
  ++state->busy;
}

PythonRun::~PythonRun() {
  if (state) {
    Run::thread().halted.reset();
    --state->busy;
  }
  catchUpWithErasures();
}

void PythonRun::raiseOwnException() {
  if (!run.hasFailed())
    return;
  PyErr_Clear();
  auto *cause = static_cast<PyObject *>(run.getCause());
  if (!cause)
    raise(PyExc_RuntimeError, run.getMessage());
  reraise(cause);
}

void PythonRun::raiseAsMLIRError() {
  if (!run.hasFailed())
    return;
  nb::handle cause = static_cast<PyObject *>(run.getCause());
  // Ctrl-C and sys.exit() are not errors of the IR.
  if (cause && (keepsException ||
                !PyErr_GivenExceptionMatches(cause.ptr(), PyExc_Exception)))
    return raiseOwnException();

  nb::object stock = PyErr_Occurred() ? takeException() : nb::none(),
             diagnostics = nb::getattr(stock, "error_diagnostics", nb::list()),
             message = toStr(run.getMessage());
  if (cause &&
      PyErr_GivenExceptionMatches(cause.ptr(), locatedErrorClass().ptr())) {
    message = nb::getattr(wasReported ? stock : nb::none(), "message",
                          nb::str(cause));
  } else if (cause) {
    nb::object lines = nb::module_::import_("traceback")
                           .attr("format_exception")(cause, "chain"_a = false);
    message = nb::str("{}:\n{}").format(
        message, nb::str("").attr("join")(lines).attr("rstrip")());
  }
  nb::object error = irModule().attr("MLIRError")(message, diagnostics);
  if (cause)
    PyException_SetCause(error.ptr(), cause.inc_ref().ptr());
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

} // namespace ext
