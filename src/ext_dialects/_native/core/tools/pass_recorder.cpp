#include "core/tools/pass_recorder.h"

#include "mlir/IR/SymbolTable.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"

namespace ext {
namespace {

/// "func.func @main".
std::string titleOf(Operation *op) {
  if (auto name =
          op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName()))
    return format("{0} {1}", op->getName(), FlatSymbolRefAttr::get(name));
  return printed(op->getName());
}

llvm::hash_code hashAttributes(Operation *root) {
  llvm::hash_code hash(0);
  forEachOp(root, [&](Operation *op) {
    hash = llvm::hash_combine(hash, op->getAttrDictionary());
  });
  return hash;
}

class Recorder final : public PassInstrumentation {
public:
  Recorder(std::weak_ptr<PassRecords> destination, OpPrintingFlags flags)
      : destination(std::move(destination)), flags(flags) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    std::shared_ptr<PassRecords> records = recordsFor(pass);
    if (!records)
      return;
    StringRef name =
        pass->getArgument().empty() ? pass->getName() : pass->getArgument();
    records->push_back({name.str(), titleOf(op), running.size(),
                        printed(OpWithFlags(op, flags))});
    running.emplace_back(records->size() - 1, hashAttributes(op));
  }

  void runAfterPass(Pass *pass, Operation *op) override {
    std::shared_ptr<PassRecords> records = recordsFor(pass);
    if (!records)
      return;
    auto [index, attributes] = running.pop_back_val();
    (*records)[index].after = printed(OpWithFlags(op, flags));
    (*records)[index].attributesDiffer = attributes != hashAttributes(op);
  }

  // MLIR would go on to the other functions.
  void runAfterPassFailed(Pass *, Operation *) override { destination.reset(); }

private:
  std::shared_ptr<PassRecords> recordsFor(Pass *pass) {
    // That pass only stands for a nested pipeline.
    return pass->getName().ends_with("OpToOpPassAdaptor") ? nullptr
                                                          : destination.lock();
  }

  std::weak_ptr<PassRecords> destination;
  OpPrintingFlags flags;
  SmallVector<std::pair<size_t, llvm::hash_code>> running;
};

} // namespace

std::shared_ptr<PassRecords> recordPasses(PassManager &manager,
                                          OpPrintingFlags flags) {
  auto records = std::make_shared<PassRecords>();
  manager.addInstrumentation(std::make_unique<Recorder>(records, flags));
  return records;
}

} // namespace ext
