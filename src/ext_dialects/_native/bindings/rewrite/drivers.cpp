// Runs MLIR's pattern drivers for Python.
#include "bindings/rewrite/patterns.h"

#include "bindings/runtime/ask.h"
#include "bindings/runtime/python_run.h"
#include "mlir-c/Bindings/Python/Interop.h"

namespace ext {
namespace {

Operation *opOf(Operation *op) { return op; }
Operation *opOf(Block *block) { return block->getParentOp(); }

/// `methods` has the bound methods that the user's Listener overrides, by name.
ListenerFns toListener(ContextRef &context, nb::dict methods) {
  auto bind = [&](auto &fn, const char *name) {
    if (methods.contains(name))
      fn = [method = Callback::create(context, methods[name],
                                      format("the listener's {0}", name))](
               auto *subject, auto... rest) {
        ask(*method, opOf(subject), subject, rest...);
      };
  };
  ListenerFns fns;
  bind(fns.inserted, "notify_operation_inserted");
  bind(fns.erased, "notify_operation_erased");
  bind(fns.modified, "notify_operation_modified");
  bind(fns.replaced, "notify_operation_replaced");
  bind(fns.blockInserted, "notify_block_inserted");
  bind(fns.blockErased, "notify_block_erased");
  return fns;
}

bool drive(nb::handle rootObject, nb::handle frozen, nb::dict methods,
           function_ref<bool(Operation *, const FrozenRewritePatternSet &,
                             const ListenerFns &)>
               driver,
           PythonRun::Reach reach = PythonRun::Inside) {
  py::PyOperationRef root = toHandle(rootObject, Named{"the root"});
  ContextRef context = root->getContext();
  ContextState::of(context).activate();
  ListenerFns listener = toListener(context, methods);
  PythonRun run(root, reach);
  bool changed = driver(live(*root.get()),
                        toPatterns(frozen, unwrapContext(context)), listener);
  run.raiseOwnException();
  return changed;
}

bool greedily(nb::handle root, nb::handle frozen, nb::handle config,
              nb::dict listener) {
  return drive(root, frozen, listener, [&](auto *op, auto &set, auto &fns) {
    return applyGreedily(op, set, toConfig(config), fns);
  });
}

bool opsGreedily(nb::list objects, nb::handle frozen, nb::handle config,
                 nb::dict listener) {
  auto driver = [&](Operation *first, auto &set, auto &fns) {
    llvm::SetVector<Operation *> ops;
    for (nb::handle object : objects)
      ops.insert(toOp(object, first->getContext(), Named{"an op to rewrite"}));
    return applyToOpsGreedily(ops.getArrayRef(), set, toConfig(config), fns);
  };
  return drive(objects[0], frozen, listener, driver, PythonRun::Around);
}

bool walk(nb::handle root, nb::handle frozen, nb::dict listener) {
  return drive(root, frozen, listener, walkAndApply);
}

} // namespace

const FrozenRewritePatternSet &toPatterns(nb::handle frozen,
                                          MLIRContext *context) {
  MlirFrozenRewritePatternSet set =
      mlirPythonCapsuleToFrozenRewritePatternSet(frozen.attr("_CAPIPtr").ptr());
  if (!set.ptr)
    throw nb::python_error();
  auto &patterns = *static_cast<FrozenRewritePatternSet *>(set.ptr);
  if (auto &byRoot = patterns.getOpSpecificNativePatterns(); !byRoot.empty())
    checkContext(Named{"the pattern set"},
                 byRoot.begin()->second.front()->getContext(), context);
  return patterns;
}

GreedyRewriteConfig toConfig(nb::handle object) {
  GreedyRewriteConfig config;
  if (object.is_none())
    return config;
  auto enumerator = [&](const char *name) {
    return nb::cast<int>(object.attr(name).attr("value"));
  };
  return config
      .setMaxIterations(nb::cast<int64_t>(object.attr("max_iterations")))
      .setMaxNumRewrites(nb::cast<int64_t>(object.attr("max_num_rewrites")))
      .setUseTopDownTraversal(
          nb::cast<bool>(object.attr("use_top_down_traversal")))
      .enableFolding(nb::cast<bool>(object.attr("enable_folding")))
      .enableConstantCSE(nb::cast<bool>(object.attr("enable_constant_cse")))
      .setStrictness(GreedyRewriteStrictness(enumerator("strictness")))
      .setRegionSimplificationLevel(
          GreedySimplifyRegionLevel(enumerator("region_simplification_level")));
}

static Exports exports([](nb::module_ &m) {
  m.def("apply_greedily", greedily, "root"_a.none(), "patterns"_a,
        "config"_a.none(), "listener"_a);
  m.def("apply_to_ops_greedily", opsGreedily, "ops"_a, "patterns"_a,
        "config"_a.none(), "listener"_a);
  m.def("walk_and_apply", walk, "root"_a.none(), "patterns"_a, "listener"_a);
});

} // namespace ext
