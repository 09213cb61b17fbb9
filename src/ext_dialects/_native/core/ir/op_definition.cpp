#include "core/ir/op_definition.h"

#include "core/ir/constant_value.h"
#include "core/ir/dialect.h"
#include "core/ir/inference.h"

namespace ext {
namespace {

/// Registering a name deletes the placeholder that unregistered ops of that
/// name point to. This keeps its memory, so that they stay valid.
class PlaceholderKeeper : OperationName {
  struct Undeletable final : UnregisteredOpModel {
    using UnregisteredOpModel::UnregisteredOpModel;
    static void operator delete(void *) {}
  };
  static_assert(sizeof(Undeletable) == sizeof(UnregisteredOpModel));

public:
  PlaceholderKeeper(StringAttr name)
      : OperationName(name, name.getContext()), name(name) {
    getImpl()->~Impl();
    rebuild<Undeletable>();
  }
  /// Call once the context has let go of the placeholder.
  std::unique_ptr<Impl> revive() {
    return std::unique_ptr<Impl>(rebuild<UnregisteredOpModel>());
  }

private:
  template <typename Model> Impl *rebuild() {
    return ::new (getImpl())
        Model(name, nullptr, TypeID::get<void>(), detail::InterfaceMap());
  }
  StringAttr name;
};

/// Operation keeps the size of its properties in 8 bits, as 8-byte words.
constexpr size_t maxProperties = 254;

/// MLIR's solver looks at an op again only when an operand changes, so it would
/// keep a stale fact about any other value that the op folded to.
bool wouldGoStale(Operation *op, ArrayRef<OpFoldResult> results) {
  return llvm::any_of(results, [&](OpFoldResult folded) {
    return isa<Value>(folded) &&
           !llvm::is_contained(op->getOperands(), cast<Value>(folded)) &&
           Run::thread().barrier;
  });
}

} // namespace

void **DynamicOpDefinition::vtable = nullptr;

DynamicOpDefinition::DynamicOpDefinition(PythonDialect &dialect, StringRef name,
                                         std::vector<Field> declared)
    : Impl(name, &dialect, internTypeID("op", name), detail::InterfaceMap()),
      fields(std::move(declared)) {
  for (Field &field : fields) {
    Group &group = groups[unsigned(field.kind)];
    field.index = group.fields.size();
    group.fields.push_back(&field);
    group.numVariable += field.arity != Arity::Single;
    group.hasSameSizes |= field.hasSameSize;
    if (field.attrName && dialect.usesProperties)
      slotNames.push_back(field.attrName);
  }
  for (FieldKind kind : {FieldKind::Operand, FieldKind::Result}) {
    Group &group = groups[unsigned(kind)];
    if (group.numVariable == 0 || group.hasSameSizes)
      continue;
    group.sizesName =
        StringAttr::get(getContext(), kindName(kind) + "SegmentSizes");
    if (group.numVariable > 1 && dialect.usesProperties) {
      group.sizesSlot = slotNames.size();
      slotNames.push_back(group.sizesName);
    }
  }
  if (slotNames.size() > maxProperties)
    refuse(format("'{0}' has {1} properties, but MLIR allows {2}", name,
                  slotNames.size(), maxProperties));
  if (!slotNames.empty())
    addBytecodeInterface();
}

DynamicOpDefinition &DynamicOpDefinition::create(PythonDialect &dialect,
                                                 StringRef name,
                                                 std::vector<Field> fields,
                                                 InferFn inferFn) {
  std::unique_ptr<DynamicOpDefinition> owned(
      new DynamicOpDefinition(dialect, name, std::move(fields)));
  DynamicOpDefinition &definition = *owned;
  vtable = virtualTableOf(&definition);
  definition.inferFn = std::move(inferFn);
  attachInferTypeInterface(definition);

  SmallVector<StringRef> attrNames;
  for (const Field *field : definition.getFields(FieldKind::Attribute))
    attrNames.push_back(field->attrName);
  PlaceholderKeeper placeholder(definition.getName());
  RegisteredOperationName::insert(std::move(owned), attrNames);
  dialect.placeholders.push_back(placeholder.revive());
  return definition;
}

DynamicOpDefinition *DynamicOpDefinition::lookup(StringRef name,
                                                 MLIRContext *context) {
  auto registered = RegisteredOperationName::lookup(name, context);
  return registered ? lookup(*registered) : nullptr;
}

PythonDialect &DynamicOpDefinition::getPythonDialect() const {
  return *static_cast<PythonDialect *>(getDialect());
}

const Field *DynamicOpDefinition::findField(StringRef fieldName) const {
  auto it = llvm::find_if(
      fields, [&](const Field &field) { return field.name == fieldName; });
  return it == fields.end() ? nullptr : &*it;
}

LogicalResult
DynamicOpDefinition::foldHook(Operation *op, ArrayRef<Attribute> constants,
                              SmallVectorImpl<OpFoldResult> &results) {
  if (folders.empty())
    return failure();
  auto values = llvm::map_to_vector<4>(constants, unseal);
  SmallVector<OpFoldResult, 2> folded;
  if (llvm::none_of(folders,
                    [&](const FoldFn &fold) {
                      return succeeded(fold(op, values, folded));
                    }) ||
      wouldGoStale(op, folded))
    return failure();
  for (auto [each, type] : llvm::zip(folded, op->getResultTypes())) {
    auto value = dyn_cast<Attribute>(each);
    if (!value || fits(value, type) || Sealed::of(value)) {
      results.push_back(each);
      continue;
    }
    auto maker = StringAttr::get(getContext(), getDialect()->getNamespace());
    results.push_back(Sealed{maker, {}, value}.toAttribute());
  }
  return success();
}

void DynamicOpDefinition::getCanonicalizationPatterns(
    RewritePatternSet &patterns, MLIRContext *) {
  // A copy, since the hook may replace itself.
  if (auto hook = canonicalizationFn)
    hook(patterns);
}

bool DynamicOpDefinition::hasTrait(TypeID trait) {
  // An op has few, for which `std::find`'s unrolled loop is slower.
  for (TypeID each : traits)
    if (each == trait)
      return true;
  return false;
}

OperationName::ParseAssemblyFn DynamicOpDefinition::getParseAssemblyFn() {
  return [this](OpAsmParser &parser, OperationState &state) -> ParseResult {
    if (parseFn)
      return parseFn(parser, state);
    return parser.emitError(parser.getNameLoc(),
                            "has no custom assembly form; write it in generic "
                            "form, with its name in quotes");
  };
}

void DynamicOpDefinition::printAssembly(Operation *op, OpAsmPrinter &printer,
                                        StringRef defaultDialect) {
  if (printFn)
    printFn(op, printer, defaultDialect);
  else
    printer.printGenericOp(op);
}

} // namespace ext
