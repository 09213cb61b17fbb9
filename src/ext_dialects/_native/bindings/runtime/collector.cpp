// Frees contexts that only their own callbacks keep alive.
//
// A closure over a Type refers to its Context, which owns the closure. Python's
// collector cannot see either edge, so this repeats its trial deletion on what
// the callbacks reach, with those edges filled in.
#include "bindings/handles/handles.h"
#include "bindings/runtime/callback.h"

namespace ext {
namespace {

class Graph {
public:
  Graph() {
    // Imported modules are alive anyway, and lead to the whole heap.
    for (auto [name, module] : nb::borrow<nb::dict>(PyImport_GetModuleDict()))
      if (PyModule_Check(module.ptr()))
        roots.insert_range(
            ArrayRef{module.ptr(), PyModule_GetDict(module.ptr())});
  }

  /// The contexts that nothing outside their callbacks refers to.
  SmallVector<ContextState *> findGarbage() {
    for (ContextState *state : ContextState::all())
      if (!state->callbacks.empty() && state->busy == 0 &&
          Py_REFCNT(state->object) > 0)
        contexts[state->object] = state;

    std::vector<PyObject *> pending;
    for (PyObject *context : contexts.keys()) {
      internalReferences[context] = 0;
      pending.push_back(context);
    }
    drain(pending, [&](PyObject *target) {
      auto [entry, isNew] = internalReferences.try_emplace(target, 0);
      ++entry->second;
      return isNew;
    });

    DenseSet<PyObject *> alive;
    for (auto [object, count] : internalReferences)
      if (Py_REFCNT(object) > count && alive.insert(object).second)
        pending.push_back(object);
    drain(pending,
          [&](PyObject *target) { return alive.insert(target).second; });

    SmallVector<ContextState *> garbage;
    for (auto [object, state] : contexts)
      if (!alive.contains(object))
        garbage.push_back(state);
    return garbage;
  }

private:
  /// Follows references from `pending` for as long as `reach` returns true.
  void drain(std::vector<PyObject *> &pending,
             function_ref<bool(PyObject *)> reach) {
    while (!pending.empty()) {
      PyObject *object = pending.back();
      pending.pop_back();
      forEachReference(object, [&](PyObject *target) {
        bool canRefer = PyObject_IS_GC(target) || nb::inst_check(target);
        if (canRefer && !roots.contains(target) && reach(target))
          pending.push_back(target);
      });
    }
  }

  void forEachReference(PyObject *object,
                        function_ref<void(PyObject *)> visit) {
    if (PyObject_IS_GC(object))
      Py_TYPE(object)->tp_traverse(
          object,
          [](PyObject *target, void *visitor) {
            (*static_cast<function_ref<void(PyObject *)> *>(visitor))(target);
            return 0;
          },
          &visit);
    if (ContextState *state = contexts.lookup(object))
      for (Callback *callback : state->callbacks)
        visit(callback->peek());
    if (nb::inst_check(object))
      forEachStockReference(object, visit);
  }

  static void forEachStockReference(PyObject *object,
                                    function_ref<void(PyObject *)> visit) {
    auto follow = [&](auto &reference) {
      if (reference)
        visit(reference.getObject().ptr());
    };
    if (auto *type = peek<py::PyType>(object, stock.type)) {
      follow(type->getContext());
    } else if (auto *attr = peek<py::PyAttribute>(object, stock.attribute)) {
      follow(attr->getContext());
    } else if (auto *location = peek<py::PyLocation>(object, stock.location)) {
      follow(location->getContext());
    } else if (auto *module = peek<py::PyModule>(object, stock.module)) {
      follow(module->getContext());
    } else if (auto *handle = peek<py::PyOperation>(object, stock.operation)) {
      follow(handle->getContext());
      if (nb::handle parent = keepAliveOf(*handle))
        visit(parent.ptr());
    } else if (auto *view = peek<py::PyOpView>(object, stock.opView)) {
      visit(view->getOperationObject().ptr());
    } else if (auto *value = peek<py::PyValue>(object, stock.value)) {
      follow(value->getParentOperation());
    } else if (auto *block = peek<py::PyBlock>(object, stock.block)) {
      follow(block->getParentOperation());
    } else if (auto *region = peek<py::PyRegion>(object, stock.region)) {
      follow(region->getParentOperation());
    }
  }

  DenseSet<PyObject *> roots;
  DenseMap<PyObject *, ContextState *> contexts;
  DenseMap<PyObject *, Py_ssize_t> internalReferences;
};

/// Returns how many contexts it let go of.
size_t collect() {
  if (ContextState::all().empty())
    return 0;
  // Hold them all first: releasing one's callbacks can destroy another.
  auto garbage =
      llvm::map_to_vector(Graph().findGarbage(),
                          [](ContextState *state) { return state->getRef(); });
  for (ContextRef &context : garbage)
    ContextState::of(context).releaseCallbacks();
  return garbage.size();
}

} // namespace

static Exports exports([](nb::module_ &m) {
  m.def("collect_contexts", collect);
  m.def("count_contexts", [] { return ContextState::all().size(); });
});

} // namespace ext
