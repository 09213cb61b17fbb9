#include "core/analysis/calls.h"

#include "bindings/analysis/analysis.h"
#include "core/analysis/validity.h"

namespace ext {
namespace {

struct CheckedCalls : Calls {
  explicit CheckedCalls(Operation *root)
      : Calls(asking(root, [&] {
          requireValid(root);
          return Calls(root);
        })) {}
};

class CallGraphHandle : public Analysis {
public:
  using Analysis::Analysis;

  ListOf<OpViewObject> getFunctions() {
    return wrapOps(getContext(), cache.of(getRoot())->functions.keys());
  }
  ListOf<OpViewObject> getCallees(OpObject function) {
    return wrapOps(getContext(), find(function)->callees);
  }
  ListOf<OpViewObject> getCallers(OpObject function) {
    return wrapOps(getContext(), find(function)->callers);
  }
  bool callsUnknown(OpObject function) { return find(function)->callsUnknown; }

  ListOf<ListOf<OpViewObject>> getComponents() {
    auto calls = cache.of(getRoot());
    nb::list list;
    for (const std::vector<Operation *> &component : calls->components)
      list.append(wrapOps(getContext(), component));
    return list;
  }

private:
  std::shared_ptr<Calls::Function> find(nb::handle object) {
    Operation *function = op(object);
    auto calls = cache.of(getRoot());
    auto found = calls->functions.find(function);
    if (found == calls->functions.end())
      refuse(format("{0} is not a function of this call graph",
                    describe(function)));
    return {calls, &found->second};
  }

  Cache<CheckedCalls, Extent::Attributes> cache;
};

Exports exports("analysis", [](nb::module_ &m) {
  bindAnalysis<CallGraphHandle>(m, "CallGraph",
                                "Which functions in the root call which.")
      .def("functions", &CallGraphHandle::getFunctions,
           "The callable ops in the root, with those that have no body.")
      .def("callees", &CallGraphHandle::getCallees, "function"_a,
           "The functions that it calls.")
      .def("callers", &CallGraphHandle::getCallers, "function"_a,
           "The functions that call it.")
      .def("calls_unknown", &CallGraphHandle::callsUnknown, "function"_a,
           "Whether it calls a function with no body, or one that is not "
           "known.")
      .def("sccs", &CallGraphHandle::getComponents,
           "The groups of functions that call each other, callees first.");
});

} // namespace
} // namespace ext
