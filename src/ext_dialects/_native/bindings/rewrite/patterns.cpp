#include "bindings/rewrite/patterns.h"

#include "bindings/definition/loaded.h"
#include "bindings/runtime/python_run.h"
#include "core/rewrite/forwarding.h"
#include "mlir-c/Bindings/Python/Interop.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

#include <nanobind/stl/shared_ptr.h>

namespace ext {
namespace {

EXT_ANNOTATED(Frozen, "mlir.rewrite.FrozenRewritePatternSet")

nb::object takeRewriter() {
  static auto *type = classOf<RewriterHandle>();
  PythonRun *run = PythonRun::current();
  if (run && run->spareRewriter && Py_REFCNT(run->spareRewriter.ptr()) == 1)
    return run->spareRewriter;
  nb::object rewriter = instantiate<RewriterHandle>(type);
  return run ? run->spareRewriter = rewriter : rewriter;
}

Frozen freeze(PatternSetHandle &self) {
  MlirFrozenRewritePatternSet frozen{
      new FrozenRewritePatternSet(std::move(self.patterns))};
  return nb::module_::import_("mlir.rewrite")
      .attr("FrozenRewritePatternSet")
      .attr("_CAPICreate")(
          checked(mlirPythonFrozenRewritePatternSetToCapsule(frozen)));
}

/// Starts a profile, or with None ends it. Returns the one before.
std::shared_ptr<PatternProfile>
swapProfile(py::PyMlirContext &wrapper,
            std::shared_ptr<PatternProfile> profile) {
  ContextRef context = wrapper.getRef();
  ContextState &state = ContextState::of(context);
  state.checkIdle("start or stop a profile");
  return std::exchange(state.activate().profile, std::move(profile));
}

} // namespace

LogicalResult
applyPattern(Callback &callback, Operation *op, PatternRewriter &rewriter,
             function_ref<void(nb::handle, CallbackFrame &, nb::handle)> call) {
  DriverScope *driver = DriverScope::current();
  std::optional<DriverScope> unknownDriver;
  if (!driver)
    driver = &unknownDriver.emplace(DriverScope::Kind::Unknown, topLevelOp(op));

  CheckedRewriter checkedRewriter(rewriter, *driver, op);
  CallSite site(op);
  site.rewriter = &checkedRewriter;
  callback.invoke(site, [&](nb::handle fn, CallbackFrame &frame) {
    nb::object pyRewriter = takeRewriter();
    RewriterHandle &handle = *nb::inst_ptr<RewriterHandle>(pyRewriter);
    handle.frame = &frame;
    llvm::scope_exit expire([&] { handle.frame = nullptr; });
    call(fn, frame, pyRewriter);
    checkedRewriter.replacePendingUses();
    if (checkedRewriter.hasChanged())
      if (std::string problem = checkedRewriter.checkResult(); !problem.empty())
        refuse("the pattern " + problem);
  });
  return success(checkedRewriter.hasMatched());
}

void addPythonPattern(PatternSetHandle &set, const std::string &root,
                      nb::handle fn, unsigned benefit, const std::string &name,
                      ReadAnswer read) {
  CallbackRef callback =
      Callback::create(set.context, fn, format("pattern '{0}'", name));
  notePythonOp(set.context, root, PythonOps::InRewrites);
  auto apply = [callback, read](Operation *op, PatternRewriter &rewriter) {
    std::optional<bool> matched;
    auto call = [&](nb::handle pattern, CallbackFrame &frame,
                    nb::handle pyRewriter) {
      nb::object view = wrapOp(frame.context, op);
      PyObject *args[] = {view.ptr(), pyRewriter.ptr()};
      nb::object answer =
          ran(checked(PyObject_Vectorcall(pattern.ptr(), args, 2, nullptr)));
      if (read)
        matched = read(answer, *frame.site.rewriter);
    };
    LogicalResult changed = applyPattern(*callback, op, rewriter, call);
    return matched ? success(*matched) : changed;
  };
  addPattern(set.patterns, root, benefit, name, apply);
}

void collectPatterns(Callback &hook, RewritePatternSet &patterns,
                     function_ref<nb::object(nb::handle, nb::handle)> call) {
  bool added = hook.invoke({}, [&](nb::handle fn, CallbackFrame &frame) {
    nb::object set = call(fn, frame.context.getObject());
    for (auto &pattern :
         nb::cast<PatternSetHandle &>(set).patterns.getNativePatterns())
      patterns.add(std::move(pattern));
  });
  // A pass manager keeps its patterns, and must not run again without these.
  if (!added)
    addForAnyOp(patterns, /*benefit=*/65534,
                [role = hook.getRole().str()](Operation *, PatternRewriter &) {
                  Run::failCurrent(role + " failed when this PassManager first "
                                          "ran; make a new PassManager");
                  return failure();
                });
}

std::function<void(RewritePatternSet &)>
makeCanonicalizationFn(ContextRef &context, nb::handle fn,
                       const std::string &owner) {
  std::string role = format("get_canonicalization_patterns of '{0}'", owner);
  return [callback = Callback::create(context, fn, role)](
             RewritePatternSet &patterns) {
    collectPatterns(
        *callback, patterns,
        [](nb::handle hook, nb::handle context) { return hook(context); });
  };
}

static Exports exports([](nb::module_ &m) {
  nb::class_<PatternSetHandle>(m, "PatternSet")
      .def("__init__",
           [](PatternSetHandle *self, py::PyMlirContext &context) {
             new (self) PatternSetHandle(context.getRef());
           })
      .def("add",
           [](PatternSetHandle &self, const std::string &root, nb::handle fn,
              unsigned benefit, const std::string &name) {
             addPythonPattern(self, root, fn, benefit, name);
           })
      .def("freeze", freeze);

  m.def("allows_op", [](py::PyMlirContext &wrapper, const std::string &name) {
    MLIRContext *context = unwrap(wrapper.get());
    Dialect *dialect =
        context->getLoadedDialect(StringRef(name).split('.').first);
    return !dialect || dialect->allowsUnknownOperations() ||
           context->isOperationRegistered(name);
  });

  m.def("swap_profile", swapProfile, "context"_a, "profile"_a.none());
  nb::class_<PatternProfile>(m, "Profile")
      .def(nb::init<bool>())
      .def("totals",
           [](PatternProfile &self, Function makeRow) {
             ListOf<AnyObject> rows;
             for (auto &[key, totals] : self.totals)
               rows.append(makeRow(
                   "pattern"_a = key.first, "root"_a = key.second,
                   "attempts"_a = totals.attempts, "matches"_a = totals.matches,
                   "seconds"_a = totals.seconds));
             return rows;
           })
      .def("trace", [](PatternProfile &self, Function makeRow) {
        ListOf<AnyObject> rows;
        for (PatternProfile::Attempt &each : self.trace)
          rows.append(makeRow("pattern"_a = each.pattern, "op"_a = each.op,
                              "location"_a = each.location,
                              "matched"_a = each.matched,
                              "reason"_a = each.reason));
        return rows;
      });
});

} // namespace ext
