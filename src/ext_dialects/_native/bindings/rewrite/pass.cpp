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

nb::object configured(nb::handle pass, StringRef options) {
  return pass.attr("_configured")(toStr(options));
}

PassSpec::Body instantiate(Callback &pass, StringRef options) {
  Body body;
  pass.invoke({}, [&](nb::handle object, CallbackFrame &frame) {
    body = nb::cast<Body>(configured(object, options)
                              .attr("_body_in")(frame.context.getObject()));
  });
  return body.run;
}

PassSpec specOf(nb::handle pass) {
  auto text = [](nb::handle record, const char *member) {
    nb::bytes bytes(record.attr(member).attr("encode")("utf-8", "replace"));
    return std::string(bytes.c_str(), bytes.size());
  };
  PassSpec spec{text(pass, "name"), text(pass, "description")};
  for (nb::handle option : pass.attr("_options"))
    spec.options.push_back({text(option, "name"),
                            text(option.attr("kind"), "name"),
                            text(option, "summary"), text(option, "text")});
  return spec;
}

void registerPythonPass(nb::handle pass) {
  // Registered passes belong to no context, and stay until they are replaced.
  static nb::handle passes = nb::dict().release();
  PassSpec spec = specOf(pass);
  spec.configure = [name = spec.name](StringRef text, auto &options) {
    std::string error;
    withPython([&] {
      try {
        options = specOf(configured(passes[name.c_str()], text)).options;
      } catch (...) {
        setPythonError();
        error = nb::str(takeException()).c_str();
      }
    });
    return error;
  };
  spec.instantiate = [name = spec.name](MLIRContext *context, StringRef text) {
    CallbackRef callback;
    withPython([&] {
      ContextRef ref = py::PyMlirContext::forContext(wrap(context));
      callback = Callback::create(ref, passes[name.c_str()],
                                  format("pass '{0}'", name));
    });
    return instantiate(*callback, text);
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
          "add() takes a Pass alone; give it options with its with_options()");
  PassManager &manager = toPassManager(call.get(0));
  ContextRef context =
      py::PyMlirContext::forContext(wrap(manager.getContext()));
  ContextState::of(context).activate();
  PythonRun::hasPythonPasses = true;
  PassSpec spec = specOf(configured(pass, ""));
  spec.instantiate = [callback = Callback::create(
                          context, pass, format("pass '{0}'", spec.name))](
                         MLIRContext *, StringRef text) {
    return instantiate(*callback, text);
  };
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
