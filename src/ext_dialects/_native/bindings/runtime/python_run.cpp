#include "bindings/runtime/python_run.h"

#include "bindings/stock/handles.h"
#include "core/traits/preflight.h"

namespace ext {
namespace {

unsigned numRewritingRuns = 0;

} // namespace

PythonRun::PythonRun(py::PyOperationRef &handle) : PythonRun() {
  Operation *op = live(*handle.get());
  if (rewriterFor(op, "run passes or patterns on"))
    raise(PyExc_RuntimeError,
          format("cannot run passes or patterns on {0} from inside a pattern "
                 "that is rewriting the same IR",
                 describe(op)));
  // The verifier raises, and says what is wrong.
  if (ContextState::find(op->getContext()) && !hasSoundStructure(op))
    handle.getObject().attr("verify")();
  root = op;
  state = &ContextState::of(handle->getContext());
  if (activatesContexts)
    state->activate();
  state->prepareForPasses();
  ++state->busy;
  ++numRewritingRuns;
}

PythonRun::~PythonRun() {
  if (state) {
    Run::thread().halted.reset();
    --state->busy;
    if (--numRewritingRuns == 0)
      forgetMovedBlocks();
  }
  invalidateErased(std::move(watched));
}

void PythonRun::invalidateErased(Fingerprints ops) const {
  if (ops.empty())
    return;
  if (root)
    forEachOp(root, [&](Operation *op) {
      if (auto it = ops.find(op);
          it != ops.end() && it->second == fingerprint(op))
        ops.erase(it);
    });
  for (Operation *op : ops.keys())
    if (!isOwnedByHandle(op))
      invalidateHandles(op);
}

void PythonRun::watchHandles() {
  watching = true;
  if (root && hasHandles())
    forEachOp(root, [&](Operation *op) {
      if (op != root && hasHandles(op))
        watched[op] = fingerprint(op);
    });
}

void PythonRun::watchKeptHandles(ArrayRef<Operation *> ops) {
  if (watching)
    for (Operation *op : ops)
      if (hasHandles(op) && (!root || root->isProperAncestor(op)))
        watched[op] = fingerprint(op);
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

  nb::object diagnostics = nb::list();
  if (PyErr_Occurred())
    diagnostics =
        nb::getattr(takeException(), "error_diagnostics", diagnostics);
  nb::object message = toStr(run.getMessage());
  if (cause) {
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
