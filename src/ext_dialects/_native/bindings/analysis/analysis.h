// What the analyses share: their root, and facts that are kept while they hold.
#pragma once

#include "bindings/runtime/changes.h"
#include "bindings/runtime/convert.h"
#include "bindings/runtime/python_run.h"

namespace ext {

EXT_ANNOTATED(RootObject, EXT_OP " | mlir.ir.Module")

/// Calls `ask`, which may reach an interface or a verifier in Python.
template <typename Ask> auto asking(Operation *op, Ask &&ask) {
  PythonRun run(nullptr, op->getContext());
  run.run.serial = true;
  try {
    auto answer = ask();
    run.raiseOwnException();
    return answer;
  } catch (std::invalid_argument &) {
    run.raiseOwnException();
    throw;
  }
}

/// The nearest op, from `op` outwards, in which no value comes from outside.
inline Operation *scopeAround(Operation *op) {
  while (op->getParentOp() && !op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    op = op->getParentOp();
  return op;
}

template <typename Ops>
ListOf<OpViewObject> wrapOps(ContextRef context, const Ops &ops) {
  nb::list list;
  for (Operation *op : ops)
    list.append(wrapOp(context, op));
  return list;
}

class Analysis {
public:
  explicit Analysis(RootObject object)
      : root(toOp(object, nullptr, Named{"the root"})) {}

  Operation *getRoot() const {
    if (root.isErased())
      raise(PyExc_RuntimeError, "the root of this analysis has been erased");
    return root.get();
  }
  ContextRef getContext() const {
    return py::PyMlirContext::forContext(wrap(getRoot()->getContext()));
  }

  // Each refuses what is not in the same IR as the root.

  Operation *op(nb::handle object) const {
    Operation *op = toOp(object, nullptr, Named{"the op"});
    check(op, "op");
    return op;
  }
  Block *block(nb::handle object) const {
    Block *block = toPlacedBlock(object, nullptr, Named{"the block"});
    check(block->getParentOp(), "block");
    return block;
  }
  Value value(nb::handle object) const {
    Value value = toValue(object, nullptr, Named{"the value"});
    check(ownerOf(value), "value");
    return value;
  }

private:
  void check(Operation *owner, const char *noun) const {
    if (!owner || topLevelOp(owner) != topLevelOp(getRoot()))
      refuse(format("the {0} is not in the IR that is analyzed, which is that "
                    "of {1}",
                    noun, describe(getRoot())));
  }

  Pinned<Operation> root;
};

/// An instance keeps its root alive in its `__dict__`, where the collector can
/// see that.
template <typename T>
nb::class_<T> bindAnalysis(nb::module_ &m, const char *name, const char *doc) {
  return nb::class_<T>(m, name, doc, nb::dynamic_attr())
      .def(
          "__init__",
          [](nb::pointer_and_handle<T> self, RootObject root) {
            new (self.p) T(root);
            self.h.attr("_root") = root;
          },
          "root"_a);
}

/// `Facts(op)` for any op, made again after that has changed by `extent`.
template <typename Facts, Extent extent> class Cache {
public:
  /// Shared, since a verifier that `Facts` calls may ask the same analysis.
  std::shared_ptr<Facts> of(Operation *op) {
    auto found = entries.find(op);
    if (found != entries.end() && !found->second.watch->sawChange())
      return found->second.facts;
    auto facts = std::make_shared<Facts>(op);
    if (entries.size() >= sweepAt) {
      for (auto it = entries.begin(); it != entries.end(); ++it)
        if (!it->second.watch->get())
          entries.erase(it);
      sweepAt = 2 * entries.size() + 16;
    }
    entries[op] = {std::make_shared<Watch>(op, extent), facts};
    return facts;
  }

private:
  struct Entry {
    std::shared_ptr<Watch> watch;
    std::shared_ptr<Facts> facts;
  };
  DenseMap<Operation *, Entry> entries;
  size_t sweepAt = 16;
};

} // namespace ext
