// Slices, and the uses of a symbol.
#include "core/analysis/uses.h"

#include "bindings/analysis/analysis.h"

namespace ext {
namespace {

EXT_ANNOTATED(Start, EXT_OP " | " EXT_VALUE)
EXT_ANNOTATED(Symbol, EXT_OP " | str")

template <bool isForward> ListOf<OpViewObject> slice(Start start) {
  std::vector<Operation *> ops;
  if (auto *handle = peek<py::PyValue>(start, stock.value)) {
    Value value = live(*handle);
    ops = isForward ? forwardSlice(llvm::to_vector(value.getUsers()))
                    : backwardSlice(sourceOf(value));
    return wrapOps(handle->getParentOperation()->getContext(), ops);
  }
  if (!peekOperation(start))
    raiseWrongType(Named{"the start of a slice"}, "an op or a Value", start);
  py::PyOperationRef handle = toHandle(start, Named{"the op"});
  Operation *op = live(*handle.get());
  ops = isForward ? forwardSlice(op) : backwardSlice(op);
  llvm::erase(ops, op);
  return wrapOps(handle->getContext(), ops);
}

ListOf<OpViewObject> findUses(Symbol symbol, RootObject rootObject) {
  py::PyOperationRef handle = toHandle(rootObject, Named{"the root"});
  Operation *root = live(*handle.get()), *table = root;
  StringAttr name;
  if (std::string_view text; nb::try_cast(symbol, text)) {
    name = StringAttr::get(root->getContext(), StringRef(text).ltrim('@'));
  } else {
    if (!peekOperation(symbol))
      raiseWrongType(Named{"the symbol"}, "an op or its name", symbol);
    Operation *op = toOp(symbol, root->getContext(), Named{"the symbol"});
    name = op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
    if (!name)
      refuse(format("{0} is not a symbol", describe(op)));
    table = op->getParentOp();
  }
  table = tableAround(table);
  if (!table || topLevelOp(table) != topLevelOp(root))
    refuse(ext::format("the symbol {0} is in no symbol table in or around {1}",
                       name, describe(root)));
  return wrapOps(handle->getContext(), findSymbolUsers(table, name, root));
}

Exports exports("analysis", [](nb::module_ &m) {
  m.def("forward_slice", slice<true>, "start"_a,
        "The ops that use an op or a value, directly or not, and the ops in "
        "them. Each comes before its users.");
  m.def("backward_slice", slice<false>, "start"_a,
        "The ops that an op or a value is computed from. Each comes before its "
        "users.");
  m.def("symbol_uses", findUses, "symbol"_a, "root"_a,
        "The ops in `root` that refer to a symbol, given as its op or name.");
});

} // namespace
} // namespace ext
