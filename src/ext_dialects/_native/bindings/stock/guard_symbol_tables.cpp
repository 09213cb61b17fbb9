// The stock SymbolTable, which keeps a pointer to each symbol that it has seen.
#include "bindings/runtime/insertion.h"
#include "bindings/stock/convert.h"
#include "bindings/stock/guards.h"
#include "mlir/IR/SymbolTable.h"

namespace ext {
namespace {

struct TableState {
  Pinned<Operation> op;
  /// On every op that the table may point to.
  std::vector<Pin> symbols;
};
using Tables = Annex<py::PySymbolTable, TableState>;

SymbolTable &tableOf(nb::handle object) {
  return *static_cast<SymbolTable *>(
      MlirSymbolTable(nb::cast<py::PySymbolTable &>(object)).ptr);
}

StringAttr nameOf(Operation *op) {
  return op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
}

/// Refuses what MLIR would assert when it reads the symbols of `op`.
void checkSymbols(Operation *op) {
  if (op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock())
    refuse(format("a symbol table needs one block, which {0} does not have",
                  describe(op)));
  DenseSet<StringAttr> names;
  for (Operation &symbol : op->getRegion(0).front())
    if (StringAttr name = nameOf(&symbol); name && !names.insert(name).second)
      refuse(ext::format("{0} has two symbols named {1}", describe(op), name));
}

TableState pinSymbols(Operation *op) {
  TableState state{op};
  for (Operation &symbol : op->getRegion(0).front())
    state.symbols.emplace_back(&symbol);
  return state;
}

nb::object init(const Call &call) {
  py::PyOperation *handle = peekOperation(call.get(1));
  if (handle && live(*handle)->hasTrait<OpTrait::SymbolTable>())
    checkSymbols(live(*handle));
  nb::object result = call.proceed();
  if (result)
    Tables::set(call.get(0), pinSymbols(live(*handle)));
  return result;
}

/// Reads the symbols again if the one of that name has been erased. A pass may
/// have put another in its place.
void refresh(nb::handle object, StringRef name) {
  SymbolTable &table = tableOf(object);
  TableState *state = Tables::find(object);
  if (!state || !Pin(table.lookup(name)).isErased())
    return;
  checkSymbols(table.getOp());
  table = SymbolTable(table.getOp());
  *state = pinSymbols(table.getOp());
}

nb::object lookUp(const Call &call) {
  if (std::string_view name; nb::try_cast(call.get(1), name))
    refresh(call.get(0), name);
  return call.proceed();
}

nb::object insert(const Call &call) {
  Operation *owner = tableOf(call.get(0)).getOp(),
            *op = toOp(call.get(1, "operation"), nullptr, Named{"the symbol"});
  // The stock function raises if it is no symbol.
  StringAttr name = nameOf(op);
  if (!op->hasAttr(SymbolTable::getSymbolAttrName()))
    return call.proceed();
  if (!name)
    refuse(format("the name of {0} is not a string", describe(op)));
  if (op->isAncestor(owner) || (op->getBlock() && op->getParentOp() != owner))
    refuse(format("cannot insert {0} in the symbol table of {1}: it is in "
                  "another op, or around that one",
                  describe(op), describe(owner)));
  refresh(call.get(0), name);
  rewriterFor(owner, "insert an op in");

  nb::object result;
  auto proceed = [&] {
    return bool(result = checked(call.proceed().release().ptr()));
  };
  if (op->getBlock()) {
    modifyInPlace(op, proceed);
  } else {
    proceed();
    announceInserted(op);
  }
  if (TableState *state = Tables::find(call.get(0)))
    state->symbols.emplace_back(op);
  return result;
}

nb::object erase(nb::handle object, nb::handle symbol) {
  SymbolTable &table = tableOf(object);
  py::PyOperationRef handle = toHandle(symbol, Named{"the symbol"});
  Operation *op = live(*handle.get());
  if (op->getParentOp() != table.getOp() || !nameOf(op))
    refuse(format("{0} is not a symbol of this table", describe(op)));
  eraseChecked(*handle.get(), [&] { table.erase(op); });
  return nb::none();
}

} // namespace

void guardSymbolTables() {
  Tables::install();
  addHandleClass(classOf<py::PySymbolTable>(),
                 {[](nb::handle object, Arguments &) {
                   TableState *state = Tables::find(object);
                   if (state && state->op.isErased())
                     raiseErased("symbol table");
                   return state ? state->op.get()->getContext() : nullptr;
                 }});
  guard("SymbolTable", {"__init__"}, init);
  guard("SymbolTable", {"__getitem__", "__contains__"}, lookUp);
  guard("SymbolTable", {"insert"}, insert);
  guard("SymbolTable", {"erase"}, [](const Call &call) {
    return erase(call.get(0), call.get(1, "operation"));
  });
  guard("SymbolTable", {"__delitem__"}, [](const Call &call) {
    return erase(call.get(0), call.get(0)[call.get(1)]);
  });
}

} // namespace ext
