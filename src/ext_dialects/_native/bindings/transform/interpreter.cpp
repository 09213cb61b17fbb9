// Guards the stock functions that run the transform interpreter.
#include "bindings/guards/guards.h"
#include "bindings/runtime/convert.h"
#include "bindings/runtime/python_run.h"
#include "core/rewrite/filters.h"
#include "core/transform/transform_op.h"

namespace ext {

namespace {

/// Keeps the interpreter's own error, which holds the diagnostics, unless
/// Python raised the first one.
void raiseFailure(PythonRun &run) {
  if (!run.run.hasFailed() || run.run.getCause() || !PyErr_Occurred())
    return run.raiseAsMLIRError();
  nb::object error = takeException();
  error.attr("add_note")(toStr(run.run.getMessage()));
  reraise(error);
}

nb::object applyNamedSequence(const Call &call) {
  py::PyOperationRef payload =
      toHandle(call.get(0, "payload_root"), Named{"the payload"});
  Operation *top = topLevelOp(live(*payload.get()));
  Operation *script = toOp(call.get(1, "transform_root"), top->getContext(),
                           Named{"the transform root"}),
            *library = toOp(call.get(2, "transform_module"), top->getContext(),
                            Named{"the transform module"});
  for (Operation *op : {topLevelOp(script), library})
    if (std::string problem = checkScript(op); !problem.empty())
      refuse(problem);

  PatternFilters filters(nullptr);
  // A script may replace its payload root, and reach the ops around it.
  py::PyOperationRef root = handleFor(payload->getContext(), top);
  PythonRun run(root);
  nb::object result = call.proceed();
  raiseFailure(run);
  return result;
}

nb::object mergeSymbols(const Call &call) {
  py::PyOperationRef target =
      toHandle(call.get(0, "target"), Named{"the target"});
  toOp(call.get(1, "other"), unwrapContext(target->getContext()),
       Named{"the other op"});
  PythonRun run(target);
  nb::object result = call.proceed();
  raiseFailure(run);
  return result;
}

} // namespace

static Exports exports([](nb::module_ &) {
  nb::object interpreter =
      nb::module_::import_("mlir._mlir_libs._mlirTransformInterpreter");
  guard(interpreter, {"apply_named_sequence"}, applyNamedSequence);
  guard(interpreter, {"copy_symbols_and_merge_into"}, mergeSymbols);
});

} // namespace ext
