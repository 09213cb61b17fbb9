// Conversion patterns, targets and the conversion driver.
#include "bindings/rewrite/conversion.h"

#include "bindings/rewrite/patterns.h"
#include "bindings/runtime/python_run.h"
#include "core/rewrite/conversion.h"

namespace ext {
namespace {

void addPythonConversion(PatternSetHandle &set, const std::string &root,
                         nb::handle fn, nb::handle converter, unsigned benefit,
                         const std::string &name) {
  TypeConverterRef native = toTypeConverter(set.context, converter);
  CallbackRef callback =
      Callback::create(set.context, nb::make_tuple(fn, converter),
                       format("pattern '{0}'", name));
  notePythonOp(set.context, root, PythonOps::InRewrites);
  addConversionPattern(
      set.patterns, root, benefit, name, native,
      [callback](Operation *op, ArrayRef<ValueRange> operands,
                 PatternRewriter &rewriter) {
        return applyPattern(
            *callback, op, rewriter,
            [&](nb::handle pair, CallbackFrame &frame, nb::handle pyRewriter) {
              nb::object view = wrapOp(frame.context, op),
                         adaptor = makeConversionAdaptor(frame.context, view,
                                                         operands);
              PyObject *args[] = {view.ptr(), adaptor.ptr(),
                                  PyTuple_GET_ITEM(pair.ptr(), 1),
                                  pyRewriter.ptr()};
              ran(checked(PyObject_Vectorcall(PyTuple_GET_ITEM(pair.ptr(), 0),
                                              args, 4, nullptr)));
            });
      });
}

/// From a function of the op, or a TypeConverter.
ConversionTarget::DynamicLegalityCallbackFn toCondition(ConversionHandle &self,
                                                        nb::handle condition) {
  ContextRef &context = self.context;
  if (!PyCallable_Check(condition.ptr()))
    return [converter = toTypeConverter(context, condition)](Operation *op) {
      return hasLegalTypes(*converter, op);
    };
  self.conversion.asksPython = true;
  return [callback = Callback::create(
              context, condition, "a condition of legality")](Operation *op) {
    // Illegal if it raises, so that the driver undoes its work.
    std::optional<bool> isLegal = false;
    callback->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
      nb::object answer = ran(fn(wrapOp(frame.context, op)));
      isLegal = answer.is_none() ? std::nullopt
                                 : std::optional(bool(nb::bool_(answer)));
    });
    return isLegal;
  };
}

// A condition is True, False, or what `toCondition` takes.

auto toAction(nb::handle condition) {
  using Action = ConversionTarget::LegalizationAction;
  return condition.is(Py_True) ? Action::Legal : Action::Illegal;
}

void markOp(ConversionHandle &self, const std::string &name,
            nb::handle condition, bool recursively) {
  ConversionTarget &target = *self.conversion.target;
  OperationName op(name, unwrapContext(self.context));
  if (PyBool_Check(condition.ptr()))
    target.setOpAction(op, toAction(condition));
  else
    target.addDynamicallyLegalOp(op, toCondition(self, condition));
  if (recursively)
    target.markOpRecursivelyLegal(op, {});
}

void markDialect(ConversionHandle &self, const std::string &name,
                 nb::handle condition) {
  ConversionTarget &target = *self.conversion.target;
  if (PyBool_Check(condition.ptr()))
    target.setDialectAction(StringRef(name), toAction(condition));
  else
    target.addDynamicallyLegalDialect(toCondition(self, condition), name);
}

void initConversion(ConversionHandle *self, py::PyMlirContext &context,
                    bool isFull, DialectConversionFoldingMode folding,
                    bool materializes) {
  Conversion conversion{
      std::make_shared<ConversionTarget>(*unwrap(context.get())), {}, isFull};
  conversion.config.foldingMode = folding;
  conversion.config.buildMaterializations = materializes;
  new (self) ConversionHandle{context.getRef(), conversion};
}

void applyConversion(ConversionHandle &self, nb::handle rootObject,
                     nb::handle frozen) {
  py::PyOperationRef root = toHandle(rootObject, Named{"the root"});
  ContextRef context = root->getContext();
  ContextState::of(context).activate();
  const Conversion &conversion = self.get(context);
  const FrozenRewritePatternSet &patterns =
      toPatterns(frozen, unwrapContext(context));
  PythonRun run(root);
  py::PyMlirContext::ErrorCapture errors(context);
  LogicalResult result = conversion.apply(live(*root.get()), patterns);
  auto diagnostics = errors.take();
  run.raiseOwnException();
  if (failed(result))
    throw py::MLIRError(conversion.isFull ? "full conversion failed"
                                          : "partial conversion failed",
                        std::move(diagnostics));
}

Exports exports("conversion", [](nb::module_ &m) {
  m.def("add_pattern", addPythonConversion);
  m.def("add_structural_patterns",
        [](PatternSetHandle &set, nb::handle converter) {
          addStructuralConversions(set.patterns,
                                   toTypeConverter(set.context, converter));
        });
  m.def("add_type_patterns", [](PatternSetHandle &set, nb::handle converter) {
    addTypeConversions(set.patterns, toTypeConverter(set.context, converter));
  });
  using Mode = DialectConversionFoldingMode;
  nb::enum_<Mode>(m, "DialectConversionFoldingMode",
                  "When the driver tries to fold an op that is not legal.")
      .value("NEVER", Mode::Never)
      .value("BEFORE_PATTERNS", Mode::BeforePatterns)
      .value("AFTER_PATTERNS", Mode::AfterPatterns);
  nb::class_<ConversionHandle>(m, "Conversion")
      .def("__init__", initConversion, "context"_a, "is_full"_a,
           "folding_mode"_a, "build_materializations"_a)
      .def("mark_op", markOp, "name"_a, "condition"_a, "recursively"_a)
      .def("mark_dialect", markDialect, "name"_a, "condition"_a)
      .def("mark_unknown",
           [](ConversionHandle &self, nb::handle condition) {
             self.conversion.target->markUnknownOpDynamicallyLegal(
                 toCondition(self, condition));
           })
      .def("apply", applyConversion, "root"_a.none(), "patterns"_a);
});

} // namespace
} // namespace ext
