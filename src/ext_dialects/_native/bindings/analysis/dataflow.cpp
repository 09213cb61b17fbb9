// Runs the methods of a user's dataflow analysis, and finds their results.
#include "core/analysis/dataflow.h"

#include "bindings/analysis/analysis.h"
#include "core/analysis/validity.h"

namespace ext {
namespace {

State toState(nb::object object) {
  return {object.release().ptr(),
          [](void *held) { Py_DECREF(static_cast<PyObject *>(held)); }};
}

/// A method may change a container that it is given, which other values share.
nb::object toArgument(const State &state) {
  auto *object = static_cast<PyObject *>(state.get());
  if (!object)
    return nb::none();
  return PySet_CheckExact(object) || PyList_CheckExact(object) ||
                 PyDict_CheckExact(object)
             ? nb::handle(object).attr("copy")()
             : nb::borrow(object);
}

bool areEqual(nb::handle a, nb::handle b) {
  if (a.is(b))
    return true;
  nb::object equal = checked(PyObject_RichCompare(a.ptr(), b.ptr(), Py_EQ));
  // NumPy compares element by element.
  if (!PyBool_Check(equal.ptr()) && nb::hasattr(equal, "all"))
    equal = equal.attr("all")();
  return bool(nb::bool_(equal));
}

class Methods {
public:
  Methods(ContextRef &context, nb::handle analysis, bool isBackward)
      : isBackward(isBackward) {
    auto method = [&](const char *name) {
      return Callback::create(context, analysis.attr(name),
                              format("{0}.{1}", typeNameOf(analysis), name));
    };
    boundaryFn = method(isBackward ? "exit_state" : "entry_state");
    joinFn = method("join");
    transferFn = method("transfer");
    divergeFn = method("_diverge");
  }

  State boundary(Value value) {
    State state;
    boundaryFn->invoke(
        ownerOf(value), [&](nb::handle fn, CallbackFrame &frame) {
          state = toResult(ran(fn(wrapValue(frame.context, value))));
        });
    return state;
  }

  State join(Value value, const State &old, const State &incoming) {
    State state;
    if (old != incoming)
      joinFn->invoke(ownerOf(value), [&](nb::handle fn, CallbackFrame &) {
        nb::object joined = ran(fn(toArgument(old), toArgument(incoming)));
        if (isBackward && joined.is_none())
          raise(PyExc_TypeError,
                format("{0} must return a state, not None", joinFn->getRole()));
        if (!areEqual(joined, static_cast<PyObject *>(old.get())))
          state = toState(joined);
      });
    return state;
  }

  void transfer(Operation *op, ArrayRef<State> from,
                SmallVectorImpl<State> &to) {
    transferFn->invoke(op, [&](nb::handle fn, CallbackFrame &frame) {
      nb::list given;
      for (const State &state : from)
        given.append(toArgument(state));
      nb::object answer = ran(fn(wrapOp(frame.context, op), given));
      size_t count = isBackward ? op->getNumOperands() : op->getNumResults();
      if (!(PyList_Check(answer.ptr()) || PyTuple_CheckExact(answer.ptr())) ||
          nb::len(answer) != count)
        raise(PyExc_TypeError,
              format("{0} must return a list with a state for each {1}, and "
                     "'{2}' has {3}, but it returned {4}",
                     transferFn->getRole(), isBackward ? "operand" : "result",
                     op->getName(), count, nb::repr(answer).c_str()));
      for (size_t i = 0; i < count; ++i)
        to.push_back(
            toResult(nb::borrow(PySequence_Fast_GET_ITEM(answer.ptr(), i))));
    });
  }

  void diverge(Value value, const State &old, const State &next) {
    divergeFn->invoke(ownerOf(value), [&](nb::handle fn, CallbackFrame &frame) {
      fn(describe(ownerOf(value)), toArgument(old), toArgument(next));
    });
  }

private:
  /// Going backward, None stands for no state.
  State toResult(nb::object object) {
    return isBackward && object.is_none() ? nullptr : toState(object);
  }

  bool isBackward;
  CallbackRef boundaryFn, joinFn, transferFn, divergeFn;
};

/// MLIR's OperationFingerPrint leaves out names and the types of arguments.
llvm::hash_code fingerprintOf(Operation *root) {
  llvm::hash_code hash = 0;
  bool usesOuterValues = scopeAround(root) != root;
  auto add = [&](const auto &...parts) {
    hash = llvm::hash_combine(hash, parts...);
  };
  forEachOp(root, [&](Operation *op) {
    add(op, op->getName(),
        op->getBlock() && op != root ? op->getBlock() : nullptr,
        op->getRawDictionaryAttrs(), op->hashProperties(), op->getLoc());
    for (Value operand : op->getOperands()) {
      add(operand);
      if (Operation *source = operand ? operand.getDefiningOp() : nullptr;
          source && usesOuterValues && !root->isAncestor(source))
        add(operand.getType(), source->getName(), source->getAttrDictionary());
    }
    for (Type type : op->getResultTypes())
      add(type);
    for (Block *successor : op->getSuccessors())
      add(successor);
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        add(&region, &block);
        for (Value argument : block.getArguments())
          add(argument, argument.getType());
      }
  });
  return hash;
}

/// Where each value's state is in the list that `solve` returns.
class Solution : public Analysis {
public:
  explicit Solution(RootObject root)
      : Analysis(root), watch(scopeAround(getRoot()), Extent::Labels) {}

  nb::list solve(nb::handle analysis, bool isBackward,
                 nb::typed<nb::callable, size_t(size_t)> limitFor) {
    Operation *root = getRoot();
    ContextRef context = getContext();
    size_t numOps = 0;
    forEachOp(root, [&](Operation *) { ++numOps; });
    Methods methods(context, analysis, isBackward);
    auto boundary = [&](auto... all) { return methods.boundary(all...); };
    auto join = [&](auto &&...all) { return methods.join(all...); };
    auto transfer = [&](auto &&...all) { methods.transfer(all...); };
    auto diverge = [&](auto &&...all) { methods.diverge(all...); };
    Domain domain{boundary, join, transfer, diverge,
                  nb::cast<size_t>(limitFor(numOps))};
    nb::list states;
    for (auto &[value, state] : asking(root, [&] {
           requireValid(root);
           return solveDataflow(root, domain, isBackward);
         })) {
      positions.insert({value, values.size()});
      values.push_back(value);
      states.append(nb::handle(static_cast<PyObject *>(state.get())));
    }
    name = typeNameOf(analysis);
    fingerprint = fingerprintOf(getRoot());
    watch.reset();
    return states;
  }

  /// -1 if it has no state.
  ptrdiff_t find(ValueObject object) {
    checkFresh();
    Value subject = value(object);
    if (auto found = positions.find(subject); found != positions.end())
      return found->second;
    Region *region = subject.getParentRegion();
    if (!region || !getRoot()->isAncestor(region->getParentOp()))
      refuse(format("the value is not inside {0}, which {1} has run on",
                    describe(getRoot()), name));
    return -1;
  }

  ListOf<ValueObject> getValues() {
    checkFresh();
    ContextRef context = getContext();
    return wrapValues(context, values);
  }

  void checkFresh() {
    getRoot();
    if (!watch.sawChange() && watch.get())
      return;
    if (!watch.get() || fingerprintOf(getRoot()) != fingerprint)
      raise(PyExc_RuntimeError,
            format("the IR has changed since {0} ran; run it again, or keep "
                   "dict(states) from before the change",
                   name));
    watch.reset();
  }

private:
  Watch watch;
  llvm::hash_code fingerprint = 0;
  std::string name;
  DenseMap<Value, unsigned> positions;
  std::vector<Value> values;
};

Exports exports("analysis", [](nb::module_ &m) {
  bindAnalysis<Solution>(m, "Solution", "What a dataflow analysis has found.")
      .def("solve", &Solution::solve, "analysis"_a, "is_backward"_a,
           "limit_for"_a)
      .def("find", &Solution::find, "value"_a.none())
      .def("values", &Solution::getValues)
      .def("check_fresh", &Solution::checkFresh);
});

} // namespace
} // namespace ext
