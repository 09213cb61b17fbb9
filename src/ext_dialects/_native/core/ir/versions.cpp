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

LogicalResult upgrade(PythonDialect &dialect, Operation *root, uint64_t from) {
  const Versioning &versioning = *dialect.versioning;
  // Giving a dialect its first version changes nothing by itself.
  if (from == versioning.current ||
      (!versioning.upgrade && versioning.current == 1))
    return success();
  if (versioning.upgrade)
    return versioning.upgrade(root, from);
  return emitError(root->getLoc(),
                   format("the bytecode has version {0} of the dialect '{1}', "
                          "which is now version {2} and has no upgrade()",
                          from, dialect.getNamespace(), versioning.current));
}

/// MLIR parses each piece of text in bytecode by itself, so a name in one does
/// not mean what it does in the rest of the file.
bool needsTheFile(Attribute parameter) {
  return parameter
      .walk([](Attribute attr) {
        return isa<DenseResourceElementsAttr, DistinctAttr>(attr)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

class Bytecode final : public BytecodeDialectInterface {
public:
  explicit Bytecode(PythonDialect &dialect)
      : BytecodeDialectInterface(&dialect), dialect(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const override {
    if (dialect.versioning)
      writer.writeVarInt(dialect.versioning->current);
  }
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override {
    auto version = std::make_unique<Version>();
    if (failed(reader.readVarInt(version->number)))
      return nullptr;
    std::string error = acceptVersion(dialect, version->number);
    if (error.empty())
      return version;
    reader.emitError(error);
    return nullptr;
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
    ArrayRef<Attribute> parameters =
        ParametricDefinition::getParameters(entity);
    if (!dialect.versioning && llvm::none_of(parameters, needsTheFile))
      return failure();
    writer.writeOwnedString(ParametricDefinition::lookup(entity)->mnemonic);
    writer.writeAttributes(parameters);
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
    std::optional<uint64_t> saved;
    if (auto version = reader.getDialectVersion(dialect.getNamespace());
        succeeded(version))
      saved = static_cast<const Version *>(*version)->number;
    Entity entity =
        definition ? definition->read(parameters, saved, error) : Entity();
    if (!entity)
      reader.emitError(error);
    return entity;
  }

  PythonDialect &dialect;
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
  walker.addWalk([&](Attribute attr) {
    visitOurs(attr);
    // MLIR does not count these as parts.
    if (auto typed = dyn_cast<TypedAttr>(attr))
      walker.walk(typed.getType());
    if (auto distinct = dyn_cast<DistinctAttr>(attr))
      walker.walk(distinct.getReferencedAttr());
  });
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

} // namespace

std::unique_ptr<DialectInterface>
makeBytecodeInterface(PythonDialect &dialect) {
  return std::make_unique<Bytecode>(dialect);
}

bool printsVersion(const PythonDialect &dialect) {
  return dialect.versioning && Run::thread().writesBytecode;
}

std::string acceptVersion(PythonDialect &dialect, uint64_t saved) {
  auto refusal = [&](const std::string &reason) {
    return format("the IR has version {0} of the dialect '{1}', {2}", saved,
                  dialect.getNamespace(), reason);
  };
  if (!dialect.versioning)
    return refusal("but this one has no version");
  uint64_t current = dialect.versioning->current;
  if (saved > current)
    return refusal(
        format("which is newer than this one, version {0}", current));
  if (auto *versions = Run::thread().savedVersions)
    versions->try_emplace(&dialect, saved);
  else if (saved != current)
    return refusal("which only Module.parse, Module.parseFile and ext-opt can "
                   "upgrade, from bytecode");
  return {};
}

SmallVector<PythonDialect *, 2> findVersioned(Operation *root) {
  llvm::SmallSetVector<Dialect *, 8> used;
  forEachOp(root, [&](Operation *op) { used.insert(op->getDialect()); });
  forEachEntity(root, [&](Entity entity, Operation *) {
    used.insert(&ParametricDefinition::lookup(entity)->dialect);
  });
  SmallVector<PythonDialect *, 2> versioned;
  for (Dialect *each : used)
    if (PythonDialect *ours = PythonDialect::lookup(each);
        ours && ours->versioning)
      versioned.push_back(ours);
  return versioned;
}

OwningOpRef<ModuleOp>
readAndUpgrade(bool verify, function_ref<OwningOpRef<ModuleOp>()> parse) {
  DenseMap<PythonDialect *, uint64_t> saved;
  Run::thread().savedVersions = &saved;
  OwningOpRef<ModuleOp> module = parse();
  Run::thread().savedVersions = nullptr;
  if (!module)
    return nullptr;
  // All are found first, since what an upgrade adds is up to date.
  for (PythonDialect *dialect : findVersioned(*module))
    saved.try_emplace(dialect, 0);
  auto dialects = llvm::to_vector(saved.keys());
  llvm::sort(dialects, [](PythonDialect *a, PythonDialect *b) {
    return std::pair(a->versioning->rank, a->getNamespace()) <
           std::pair(b->versioning->rank, b->getNamespace());
  });
  for (PythonDialect *dialect : dialects)
    if (failed(upgrade(*dialect, *module, saved[dialect])))
      return nullptr;
  if ((!saved.empty() && failed(verifyParameters(*module))) ||
      (verify && failed(mlir::verify(*module))))
    return nullptr;
  return module;
}

} // namespace ext
