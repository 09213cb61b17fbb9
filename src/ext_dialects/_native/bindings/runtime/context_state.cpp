#include "bindings/runtime/context_state.h"

#include "bindings/runtime/callback.h"
#include "core/rewrite/driver_scope.h"
#include "core/runtime/thread_pool.h"
#include "core/traits/traits.h"

namespace ext {
namespace {

auto &states = *new DenseMap<MLIRContext *, std::unique_ptr<ContextState>>;
uint64_t lastId = 0;

void beforeContextDies(py::PyMlirContext &wrapper) {
  MLIRContext *context = unwrap(wrapper.get());
  auto it = states.find(context);
  if (it == states.end())
    return;
  std::unique_ptr<ContextState> state = std::move(it->second);
  states.erase(it);
  state->releaseCallbacks();
  Runtime::release(context);
}

/// The stock bindings would pop a `with Context()` that was never left only
/// after the interpreter is gone, and crash.
void popContextsAtExit() {
  nb::capsule onExit(&states, [](void *) noexcept {
    py::PyThreadContextEntry::getStack().clear();
  });
  nb::borrow<nb::dict>(PyInterpreterState_GetDict(
      PyInterpreterState_Get()))["ext_dialects"] = onExit;
}

} // namespace

ContextState::ContextState(ContextRef &ref)
    : context(unwrapContext(ref)), object(ref.getObject().ptr()), id(++lastId),
      wrapper(ref.get()) {}

ContextState &ContextState::of(ContextRef &context) {
  std::unique_ptr<ContextState> &state = states[unwrapContext(context)];
  if (!state)
    state.reset(new ContextState(context));
  return *state;
}

ContextState *ContextState::find(MLIRContext *context) {
  auto it = states.find(context);
  return it == states.end() ? nullptr : it->second.get();
}

bool ContextState::hasAny() { return !states.empty(); }

SmallVector<ContextState *> ContextState::all() {
  return llvm::map_to_vector(states,
                             [](auto &entry) { return entry.second.get(); });
}

Runtime &ContextState::activate() {
  if (!runtime) {
    runtime = Runtime::get(context);
    installActionHandler(context);
  }
  reinstallThreadPool();
  return *runtime;
}

void ContextState::reinstallThreadPool() {
  if (runtime && busy == 0)
    installThreadPool(context);
}

void ContextState::prepareForPasses() {
  reinstallThreadPool();
  if (!runtime || busy != 0)
    return;
  // A callback may use any dialect, and MLIR aborts if one loads during a pass.
  if (!std::exchange(loadedAllDialects, true))
    context->loadAllAvailableDialects();
  size_t numOps = context->getRegisteredOperations().size();
  if (runtime->hasConstants && std::exchange(numGuardedOps, numOps) != numOps)
    guardStockFolds(context);
}

void ContextState::checkIdle(StringRef action) const {
  if (busy != 0)
    raise(PyExc_RuntimeError,
          format("cannot {0} while a pass, pattern or hook is running in that "
                 "Context; do it beforehand",
                 action));
}

void ContextState::releaseCallbacks() {
  // Dropping one object can run code that destroys other callbacks.
  std::vector<nb::object> objects;
  for (Callback *callback : std::exchange(callbacks, {}))
    objects.push_back(callback->release());
}

void notePythonOp(ContextRef &context, StringRef name, PythonOps::Asked when) {
  MLIRContext *raw = unwrapContext(context);
  Runtime::get(raw)->pythonOps.add(StringAttr::get(raw, name), when);
}

static Exports exports([](nb::module_ &) {
  beforeDealloc<py::PyMlirContext, beforeContextDies>(stock.context);
  popContextsAtExit();
  // Contexts that are alive at exit keep their classes, which is no leak.
  nb::set_leak_warnings(false);
});

} // namespace ext
