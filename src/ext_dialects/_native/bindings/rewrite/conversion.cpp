// Conversion patterns, targets and the conversion driver.
#include "bindings/rewrite/conversion.h"

#include "bindings/rewrite/drivers.h"
#include "bindings/rewrite/patterns.h"
#include "bindings/runtime/python_run.h"
#include "core/rewrite/structural.h"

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
ConversionTarget::DynamicLegalityCallbackFn toCondition(ContextRef &context,
                                                        nb::handle condition) {
  if (!PyCallable_Check(condition.ptr()))
    return [converter = toTypeConverter(context, condition)](Operation *op) {
      return hasLegalTypes(*converter, op);
    };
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

/// `entry` is a `_Legality` of ext_dialects.rewrite.conversion.
void addLegality(ConversionTarget &target, ContextRef &context,
                 nb::handle entry) {
  auto scope = nb::cast<std::string>(entry.attr("scope")),
       name = nb::cast<std::string>(entry.attr("name"));
  nb::object condition = entry.attr("condition");
  auto action = condition.is(Py_True)
                    ? ConversionTarget::LegalizationAction::Legal
                    : ConversionTarget::LegalizationAction::Illegal;
  bool isDynamic = !PyBool_Check(condition.ptr());
  if (scope == "unknown")
    return target.markUnknownOpDynamicallyLegal(
        toCondition(context, condition));
  if (scope == "dialect")
    return isDynamic ? target.addDynamicallyLegalDialect(
                           toCondition(context, condition), name)
                     : target.setDialectAction(StringRef(name), action);
  OperationName op(name, unwrapContext(context));
  if (isDynamic)
    target.addDynamicallyLegalOp(op, toCondition(context, condition));
  else
    target.setOpAction(op, action);
  if (scope == "tree")
    target.markOpRecursivelyLegal(op, {});
}

void applyConversion(nb::handle rootObject, nb::handle frozen,
                     nb::handle description) {
  py::PyOperationRef root = toHandle(rootObject, Named{"the root"});
  ContextRef context = root->getContext();
  ContextState::of(context).activate();
  Conversion conversion = toConversion(context, description);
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

Submodule conversionModule("conversion", [](nb::module_ &m) {
  bindTypeConverter(m);
  bindAdaptor(m);
  m.def("add_pattern", addPythonConversion);
  m.def("add_structural_patterns",
        [](PatternSetHandle &set, nb::handle converter) {
          addStructuralConversions(set.patterns,
                                   toTypeConverter(set.context, converter));
        });
  m.def("apply", applyConversion, "root"_a.none(), "patterns"_a,
        "conversion"_a);
});

} // namespace

Conversion toConversion(ContextRef &context, nb::handle description) {
  nb::object pyTarget = description.attr("target"),
             config = description.attr("config");
  checkContext(
      Named{"the ConversionTarget"},
      unwrap(nb::cast<py::PyMlirContext &>(pyTarget.attr("context")).get()),
      unwrapContext(context));
  auto target = std::make_shared<ConversionTarget>(*unwrapContext(context));
  Conversion conversion{
      target, {}, nb::cast<bool>(description.attr("is_full"))};
  for (nb::handle entry : pyTarget.attr("_entries")) {
    addLegality(*target, context, entry);
    conversion.asksPython |= PyCallable_Check(entry.attr("condition").ptr());
  }
  conversion.config.buildMaterializations =
      bool(nb::bool_(config.attr("build_materializations")));
  conversion.config.foldingMode = DialectConversionFoldingMode(
      nb::cast<int>(config.attr("folding_mode").attr("value")));
  return conversion;
}

} // namespace ext
