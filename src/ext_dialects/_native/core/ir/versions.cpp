#include "core/ir/versions.h"

#include "core/ir/dialect.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Verifier.h"

namespace ext {
namespace {

struct Version : DialectVersion {
  uint64_t number;
};

class Versioning final : public BytecodeDialectInterface {
public:
  Versioning(PythonDialect *dialect, uint64_t current, UpgradeFn upgradeFn)
      : BytecodeDialectInterface(dialect), dialect(*dialect), current(current),
        upgradeFn(std::move(upgradeFn)) {}

  void writeVersion(DialectBytecodeWriter &writer) const override {
    writer.writeVarInt(current);
  }
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override {
    auto version = std::make_unique<Version>();
    if (failed(reader.readVarInt(version->number)))
      return nullptr;
    if (version->number <= current)
      return version;
    reader.emitError(
        format("the bytecode has version {0} of the dialect '{1}', "
               "which is newer than this one, version {2}",
               version->number, dialect.getNamespace(), current));
    return nullptr;
  }

  /// MLIR holds what it has read in a module of its own.
  LogicalResult
  upgradeFromVersion(Operation *holder,
                     const DialectVersion &version) const override {
    if (auto *versioned = Run::thread().versionedInBytecode)
      versioned->insert(&dialect);
    Block &top = holder->getRegion(0).front();
    return upgrade(llvm::hasSingleElement(top) ? &top.front() : holder,
                   static_cast<const Version &>(version).number);
  }

  LogicalResult upgrade(Operation *root, uint64_t from) const {
    // Giving a dialect its first version changes nothing by itself.
    if (from == current || (!upgradeFn && current == 1))
      return success();
    if (upgradeFn)
      return upgradeFn(root, from);
    return emitError(
        root->getLoc(),
        format("the bytecode has version {0} of the dialect '{1}', "
               "which is now version {2} and has no upgrade()",
               from, dialect.getNamespace(), current));
  }

  LogicalResult writeType(Type type,
                          DialectBytecodeWriter &writer) const override {
    return write(type, writer);
  }
  LogicalResult writeAttribute(Attribute attr,
                               DialectBytecodeWriter &writer) const override {
    return write(attr, writer);
  }
  Type readType(DialectBytecodeReader &reader) const override {
    return dyn_cast_if_present<Type>(read(/*isType=*/true, reader));
  }
  Attribute readAttribute(DialectBytecodeReader &reader) const override {
    return dyn_cast_if_present<Attribute>(read(/*isType=*/false, reader));
  }

private:
  LogicalResult write(Entity entity, DialectBytecodeWriter &writer) const {
    writer.writeOwnedString(ParametricDefinition::lookup(entity)->mnemonic);
    writer.writeAttributes(ParametricDefinition::getParameters(entity));
    return success();
  }

  Entity read(bool isType, DialectBytecodeReader &reader) const {
    StringRef mnemonic;
    SmallVector<Attribute> parameters;
    if (failed(reader.readString(mnemonic)) ||
        failed(reader.readAttributes(parameters)))
      return {};
    std::string error;
    ParametricDefinition *definition =
        dialect.findParametric(isType, mnemonic, &error);
    Entity entity = definition ? definition->read(parameters, error) : Entity();
    if (!entity)
      reader.emitError(error);
    return entity;
  }

  PythonDialect &dialect;
  const uint64_t current;
  const UpgradeFn upgradeFn;
};

/// Calls `visit` once with each type and attribute of ours, and an op that has
/// it.
void forEachEntity(Operation *root,
                   function_ref<void(Entity, Operation *)> visit) {
  Operation *holder;
  AttrTypeWalker walker;
  auto visitOurs = [&](Entity entity) {
    if (ParametricDefinition::lookup(entity))
      visit(entity, holder);
  };
  walker.addWalk([&](Type type) { visitOurs(type); });
  walker.addWalk([&](Attribute attr) { visitOurs(attr); });
  forEachOp(root, [&](Operation *op) {
    holder = op;
    walker.walk(op->getAttrDictionary());
    walker.walk(LocationAttr(op->getLoc()));
    for (Type type : op->getResultTypes())
      walker.walk(type);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Type type : block.getArgumentTypes())
          walker.walk(type);
  });
}

/// The Python dialects with a version that `root` uses.
llvm::SmallSetVector<PythonDialect *, 2> findVersioned(Operation *root) {
  llvm::SmallSetVector<Dialect *, 8> used;
  forEachOp(root, [&](Operation *op) { used.insert(op->getDialect()); });
  forEachEntity(root, [&](Entity entity, Operation *) {
    used.insert(&ParametricDefinition::lookup(entity)->dialect);
  });
  llvm::SmallSetVector<PythonDialect *, 2> versioned;
  for (Dialect *each : used)
    if (PythonDialect *ours = PythonDialect::lookup(each);
        ours && ours->hasVersion)
      versioned.insert(ours);
  return versioned;
}

} // namespace

void setVersion(PythonDialect &dialect, uint64_t version, UpgradeFn upgrade) {
  dialect.addInterface(
      std::make_unique<Versioning>(&dialect, version, std::move(upgrade)));
  dialect.hasVersion = dialect.runtime->hasVersions = true;
}

LogicalResult verifyParameters(Operation *root) {
  std::string error;
  forEachEntity(root, [&](Entity entity, Operation *op) {
    if (error.empty() &&
        !ParametricDefinition::lookup(entity)->get(
            ParametricDefinition::getParameters(entity), error))
      emitError(op->getLoc(), error);
  });
  return success(error.empty());
}

OwningOpRef<ModuleOp>
readAndUpgrade(bool verify, function_ref<OwningOpRef<ModuleOp>()> parse) {
  llvm::SmallPtrSet<Dialect *, 2> recorded;
  Run::thread().versionedInBytecode = &recorded;
  OwningOpRef<ModuleOp> module = parse();
  Run::thread().versionedInBytecode = nullptr;
  if (!module)
    return nullptr;
  for (PythonDialect *dialect : findVersioned(*module))
    if (!recorded.contains(dialect) &&
        failed(static_cast<Versioning *>(
                   dialect->getRegisteredInterface<BytecodeDialectInterface>())
                   ->upgrade(*module, 0)))
      return nullptr;
  if (failed(verifyParameters(*module)) ||
      (verify && failed(mlir::verify(*module))))
    return nullptr;
  return module;
}

} // namespace ext
