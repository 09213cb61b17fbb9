// Python's `Pass` objects in a stock PassManager.
#include "core/rewrite/pass.h"

#include "bindings/guards/guards.h"
#include "bindings/rewrite/conversion.h"
#include "bindings/rewrite/patterns.h"
#include "bindings/runtime/ask.h"
#include "bindings/runtime/python_run.h"
#include "core/runtime/thread_pool.h"
#include "mlir/Pass/PassManager.h"

namespace ext {
namespace {

/// The class `ext_dialects.passes.Pass`, once that has been imported.
nb::handle passClass;

CallSite siteOfPass(Operation *op) {
  CallSite site(op->getLoc());
  site.passOp = op;
  return site;
}

/// What `Pass._body_in` returns. Patterns need no Python of their own.
struct Body {
  PassSpec::Body run;
};

Body calling(py::PyMlirContext &wrapper, Function fn, const std::string &name) {
  ContextRef context = wrapper.getRef();
  return {[fn = Callback::create(context, fn, format("pass '{0}'", name))](
              Operation *op) {
    return success(ask(*fn, siteOfPass(op), op).has_value());
  }};
}

Body rewriting(py::PyMlirContext &context, nb::handle frozen,
               nb::handle config) {
  return {[patterns = toPatterns(frozen, unwrap(context.get())),
           config = toConfig(config)](Operation *op) {
    applyGreedily(op, patterns, config, {});
    return success();
  }};
}

Body converting(py::PyMlirContext &wrapper, nb::handle frozen,
                ConversionHandle &handle) {
  ContextRef context = wrapper.getRef();
  return {[patterns = toPatterns(frozen, unwrapContext(context)),
           conversion = handle.get(context)](Operation *op) {
    LogicalResult result = failure();
    auto convert = [&] { result = conversion.apply(op, patterns); };
    conversion.asksPython ? onCallingThread(convert) : convert();
    return result;
  }};
}

PassSpec::Body instantiate(Callback &pass) {
  Body body;
  pass.invoke({}, [&](nb::handle object, CallbackFrame &frame) {
    body = nb::cast<Body>(object.attr("_body_in")(frame.context.getObject()));
  });
  return body.run;
}

PassSpec specOf(nb::handle pass) {
  return {nb::cast<std::string>(pass.attr("name")),
          nb::cast<std::string>(pass.attr("description"))};
}

void registerPythonPass(nb::handle pass) {
  // Registered passes belong to no context, and stay until they are replaced.
  static nb::handle passes = nb::dict().release();
  PassSpec spec = specOf(pass);
  spec.instantiate = [name = spec.name](MLIRContext *context) {
    CallbackRef callback;
    withPython([&] {
      ContextRef ref = py::PyMlirContext::forContext(wrap(context));
      callback = Callback::create(ref, passes[name.c_str()],
                                  format("pass '{0}'", name));
    });
    return instantiate(*callback);
  };
  registerPassSpec(spec);
  passes[spec.name.c_str()] = pass;
  PythonRun::activatesContexts = PythonRun::hasPythonPasses = true;
}

/// The stock bindings let the exception of a Python pass unwind through MLIR.
nb::object addStockPass(const Call &call, nb::handle fn) {
  PythonRun::hasPythonPasses = true;
  nb::object safe =
      nb::module_::import_("functools")
          .attr("partial")(
              nb::cpp_function([](nb::handle fn, nb::handle op,
                                  nb::handle pass) {
                py::PyOperationRef handle = toHandle(op, Named{"the op"});
                CallbackRef callback =
                    Callback::create(handle->getContext(), fn, "a Python pass");
                CallSite site = siteOfPass(live(*handle.get()));
                site.isStockPass = true;
                if (callback->invoke(site, [&](nb::handle, CallbackFrame &) {
                      ran(fn(op, pass));
                    }))
                  return;
                pass.attr("signal_pass_failure")();
                if (PythonRun *run = PythonRun::current())
                  run->keepsException = true;
              }),
              fn);
  if (nb::hasattr(fn, "__name__"))
    safe.attr("__name__") = fn.attr("__name__");
  return call.proceedWith(fn, safe);
}

nb::object addToManager(const Call &call) {
  nb::handle pass = call.get(1, "run");
  if (!passClass || !nb::isinstance(pass, passClass))
    return PyCallable_Check(pass.ptr()) ? addStockPass(call, pass)
                                        : call.proceed();
  if (call.all().size() != 2)
    raise(PyExc_TypeError,
          "a Pass takes its options when it is made, not in add()");
  PassManager &manager = toPassManager(call.get(0));
  ContextRef context =
      py::PyMlirContext::forContext(wrap(manager.getContext()));
  ContextState::of(context).activate();
  PythonRun::hasPythonPasses = true;
  PassSpec spec = specOf(pass);
  spec.instantiate = [callback = Callback::create(
                          context, pass, format("pass '{0}'", spec.name))](
                         MLIRContext *) { return instantiate(*callback); };
  addPass(manager, spec, nb::cast<std::string>(pass.attr("anchor")));
  return nb::none();
}

Exports exports("passes", [](nb::module_ &m) {
  guard(nb::module_::import_("mlir.passmanager").attr("PassManager"), {"add"},
        addToManager);
  m.def("set_pass_class", [](nb::handle cls) { passClass = cls.inc_ref(); });
  nb::class_<Body>(m, "Body")
      .def_static("calling", calling)
      .def_static("rewriting", rewriting, "context"_a, "patterns"_a,
                  "config"_a.none())
      .def_static("converting", converting);
  m.def("register", registerPythonPass);
});

} // namespace
} // namespace ext
