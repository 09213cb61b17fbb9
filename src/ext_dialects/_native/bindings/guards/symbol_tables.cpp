// The stock SymbolTable, which keeps a pointer to each symbol that it has seen.
#include "bindings/compat/stock_members.h"
#include "bindings/guards/guards.h"
#include "bindings/handles/annex.h"
#include "bindings/runtime/convert.h"
#include "bindings/runtime/insertion.h"
#include "mlir/IR/SymbolTable.h"

namespace ext {

namespace {

/// On every op that a table may point to.
using Pins = std::vector<Pin>;
using Tables = Annex<py::PySymbolTable, Pins>;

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

Pins pinSymbols(Operation *op) {
  Pins pins;
  for (Operation &symbol : op->getRegion(0).front())
    pins.emplace_back(&symbol);
  return pins;
}

nb::object init(const Call &call) {
  py::PyOperation *handle = peekOperation(call.get(1));
  // That takes as long again, so programs that make no use of us are spared it.
  if (handle && ContextState::isActive(call.found.context) &&
      live(*handle)->hasTrait<OpTrait::SymbolTable>())
    checkSymbols(live(*handle));
  nb::object result = call.proceed();
  if (result)
    Tables::set(call.get(0), pinSymbols(live(*handle)));
  return result;
}

void readAgain(SymbolTable &table, Pins &pins) {
  checkSymbols(table.getOp());
  table = SymbolTable(table.getOp());
  pins = pinSymbols(table.getOp());
}

/// The symbol of that name, or null. If it has been erased, the symbols are
/// read again, since a pass may have put another in its place.
Operation *lookUp(nb::handle object, StringRef name) {
  SymbolTable &table = tableOf(object);
  Operation *symbol = table.lookup(name);
  Pins *pins = Tables::find(object);
  if (!pins || !Pin(symbol).isErased())
    return symbol;
  readAgain(table, *pins);
  return table.lookup(name);
}

/// Keeps erased symbols from piling up under a table that is kept.
void makeRoom(SymbolTable &table, Pins &pins) {
  constexpr size_t slack = 1'000;
  if (pins.size() == pins.capacity() && pins.size() > slack &&
      2 * size_t(llvm::count_if(pins, std::mem_fn(&Pin::isErased))) >
          pins.size())
    readAgain(table, pins);
}

nb::object contains(const Call &call) {
  std::string_view name;
  return nb::try_cast(call.get(1), name)
             ? nb::bool_(lookUp(call.get(0), name) != nullptr)
             : call.proceed();
}

nb::object getSymbol(const Call &call) {
  std::string_view name;
  Operation *symbol =
      nb::try_cast(call.get(1), name) ? lookUp(call.get(0), name) : nullptr;
  if (!symbol)
    return call.proceed();
  py::PyOperationRef &owner =
      holderOf(*nb::inst_ptr<py::PySymbolTable>(call.get(0)));
  return wrapAsStock(newHandle(owner->getContext(), symbol, owner.getObject()));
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
  // Or it would be renamed for the sake of a symbol that is gone.
  lookUp(call.get(0), name);
  rewriterFor(owner, {"insert an op in", Change::Fill});
  if (Pins *pins = Tables::find(call.get(0)))
    makeRoom(tableOf(call.get(0)), *pins);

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
  if (Pins *pins = Tables::find(call.get(0)))
    pins->emplace_back(op);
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

static Exports exports([](nb::module_ &) {
  Tables::install();
  addHandleClass(classOf<py::PySymbolTable>(),
                 {[](nb::handle object, Arguments &) {
                   py::PyOperationRef &owner =
                       holderOf(*nb::inst_ptr<py::PySymbolTable>(object));
                   live(*owner.get());
                   return contextOf(owner);
                 }});
  guard("SymbolTable", {"__init__"}, init);
  guard("SymbolTable", {"__getitem__"}, getSymbol);
  guard("SymbolTable", {"__contains__"}, contains);
  guard("SymbolTable", {"insert"}, insert);
  guard("SymbolTable", {"erase"}, [](const Call &call) {
    return erase(call.get(0), call.get(1, "operation"));
  });
  guard("SymbolTable", {"__delitem__"}, [](const Call &call) {
    return erase(call.get(0), call.get(0)[call.get(1)]);
  });
});

} // namespace ext
