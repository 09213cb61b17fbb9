// An op defined at run time that MLIR treats like one written in C++.
#pragma once

#include "core/compat/virtual_table.h"
#include "core/ir/field.h"

namespace ext {

class PythonDialect;

/// What result types are inferred from; the op need not exist yet.
struct OpInputs {
  ValueRange operands;
  DictionaryAttr attributes;
  OpaqueProperties properties = nullptr;

  static OpInputs of(Operation *op) {
    return {op->getOperands(), op->getRawDictionaryAttrs(),
            op->getPropertiesStorage()};
  }
};

/// The operands, results, regions or successors that one field covers.
struct Segment {
  unsigned start, size;
};

/// Takes the place of mlir::DynamicOpDefinition, which cannot carry traits.
/// The context owns it.
class DynamicOpDefinition final : public OperationName::Impl {
public:
  using VerifyFn = std::function<LogicalResult(Operation *)>;
  using FoldFn = std::function<LogicalResult(Operation *, ArrayRef<Attribute>,
                                             SmallVectorImpl<OpFoldResult> &)>;
  using InferFn = std::function<LogicalResult(const OpInputs &, Location,
                                              SmallVectorImpl<Type> &)>;

  /// Registers `name`, which must not be registered yet.
  static DynamicOpDefinition &create(PythonDialect &dialect, StringRef name,
                                     std::vector<Field> fields,
                                     InferFn inferFn);

  /// The definition behind `name`; null for C++ and unregistered ops.
  static DynamicOpDefinition *lookup(OperationName name) {
    auto *impl = static_cast<Impl *>(name.getAsOpaquePointer());
    return virtualTableOf(impl) == vtable
               ? static_cast<DynamicOpDefinition *>(impl)
               : nullptr;
  }
  static DynamicOpDefinition *lookup(Operation *op) {
    return lookup(op->getName());
  }
  static DynamicOpDefinition *lookup(StringRef name, MLIRContext *context);

  OperationName getOperationName() const {
    return OperationName::getFromOpaquePointer(this);
  }
  MLIRContext *getContext() const { return name.getContext(); }
  PythonDialect &getPythonDialect() const;

  /// In declaration order.
  ArrayRef<Field> getFields() const { return fields; }
  ArrayRef<const Field *> getFields(FieldKind kind) const {
    return groups[unsigned(kind)].fields;
  }
  const Field *findField(StringRef name) const;

  /// Where `field` lies among the `total` entries of its kind. Null if those
  /// do not fit the declaration; `explainLayout` then says why.
  std::optional<Segment> getSegment(const OpInputs &inputs, const Field &field,
                                    unsigned total) const {
    if (hasFixedLayout(field.kind, total))
      return Segment{field.index, 1};
    return getVariableSegment(inputs, field, total);
  }
  std::optional<Segment> getSegment(Operation *op, const Field &field) const {
    return getSegment(OpInputs::of(op), field, countOf(op, field.kind));
  }
  /// Empty if `total` entries of that kind fit the declaration.
  std::string explainLayout(const OpInputs &inputs, FieldKind kind,
                            unsigned total) const {
    return hasFixedLayout(kind, total)
               ? std::string()
               : explainVariableLayout(inputs, kind, total);
  }
  /// The same for all four kinds.
  std::string explainLayout(Operation *op) const;
  bool hasFixedLayout(FieldKind kind, unsigned total) const {
    const Group &group = groups[unsigned(kind)];
    return group.numVariable == 0 && total == group.fields.size();
  }
  static unsigned countOf(Operation *op, FieldKind kind);

  /// The name of the attribute that sizes the groups of that kind. Null unless
  /// two or more vary in length, each in its own way.
  StringAttr getSegmentSizesName(FieldKind kind) const {
    const Group &group = groups[unsigned(kind)];
    return group.numVariable > 1 ? group.sizesName : StringAttr();
  }

  /// What is wrong with those sizes of the fields, if they must be the same.
  std::string explainSizes(FieldKind kind, ArrayRef<int32_t> sizes) const;

  /// The types of an operand or result field of an op whose layout is right.
  TypeRange getTypes(Operation *op, const Field &field) const;

  /// The attribute of `field`, from the properties or the dictionary, or null.
  Attribute getAttr(const OpInputs &inputs, const Field &field) const {
    return getInherent(inputs, field.attrName, field.index);
  }
  /// Replaces the operands of `field`, keeping the segment sizes in step.
  void setOperands(Operation *op, const Field &field, Segment old,
                   ValueRange values) const;

  /// Binds the variables of the operand and attribute constraints. Returns what
  /// is wrong, if anything.
  std::string bindVariables(const OpInputs &inputs, Solutions &solutions) const;
  /// Appends the types of the inferred results, given the variables bound so
  /// far, and how many each result field has. Returns what is wrong, if
  /// anything.
  std::string inferResults(const OpInputs &inputs, Location location,
                           Solutions &solutions, SmallVectorImpl<Type> &types,
                           SmallVectorImpl<unsigned> &counts) const;

  template <template <typename> class Trait> void addTrait() {
    addTrait(TypeID::get<Trait>());
  }
  void addTrait(TypeID trait) { traits.push_back(trait); }

  /// Gives the op an interface. `Model` is a FallbackModel; it is returned, new
  /// or not, so that the caller can fill in its members.
  template <typename Model> Model &addInterface() {
    using Interface = typename Model::Interface;
    if (!interfaceMap.lookup<Interface>())
      interfaceMap.insertModels<Model>();
    return *static_cast<Model *>(interfaceMap.lookup<Interface>());
  }

  /// State that a trait or interface keeps per op, made on first use. Attach
  /// it when the trait is attached: passes may only read it.
  template <typename T> T &getState() {
    if (T *state = findState<T>())
      return *state;
    auto state = std::make_shared<T>();
    states.emplace_back(&stateKey<T>, state);
    return *state;
  }
  template <typename T> T *findState() const {
    for (auto &[key, state] : states)
      if (key == &stateKey<T>)
        return static_cast<T *>(state.get());
    return nullptr;
  }

  /// Run in order once the fields have verified: native ones, then the user's.
  std::vector<VerifyFn> verifiers, userVerifiers;
  /// The same, after the ops in the regions have verified.
  std::vector<VerifyFn> regionVerifiers, userRegionVerifiers;
  /// Tried in order until one succeeds.
  std::vector<FoldFn> folders;
  std::function<void(RewritePatternSet &)> canonicalizationFn;
  /// The user's inference of the inferred results, if any.
  InferFn inferFn;
  /// Adds to an op that a constructor has just made what follows from the rest.
  void (*completeFn)(Operation *) = nullptr;
  /// The custom syntax, if any.
  std::function<ParseResult(OpAsmParser &, OperationState &)> parseFn;
  std::function<void(Operation *, OpAsmPrinter &, StringRef)> printFn;

  /// The op's Python class, and the list of the traits attached since loading.
  CallbackRef pythonClass, addedTraits;

  LogicalResult foldHook(Operation *, ArrayRef<Attribute>,
                         SmallVectorImpl<OpFoldResult> &) override;
  void getCanonicalizationPatterns(RewritePatternSet &, MLIRContext *) override;
  bool hasTrait(TypeID) override;
  OperationName::ParseAssemblyFn getParseAssemblyFn() override;
  void printAssembly(Operation *, OpAsmPrinter &, StringRef) override;
  LogicalResult verifyInvariants(Operation *) override;
  LogicalResult verifyRegionInvariants(Operation *) override;

  void populateDefaultAttrs(const OperationName &, NamedAttrList &) override;
  std::optional<Attribute> getInherentAttr(Operation *, StringRef) override;
  void setInherentAttr(Operation *, StringAttr, Attribute) override;
  void populateInherentAttrs(Operation *, NamedAttrList &) override;
  /// A slot holds any attribute, so the verifier sees whatever was written.
  LogicalResult
  verifyInherentAttrs(OperationName, NamedAttrList &,
                      function_ref<InFlightDiagnostic()>) override {
    return success();
  }
  int getOpPropertyByteSize() override {
    return slotNames.size() * sizeof(Attribute);
  }
  void initProperties(OperationName, OpaqueProperties,
                      OpaqueProperties) override;
  void deleteProperties(OpaqueProperties) override {}
  void populateDefaultProperties(OperationName, OpaqueProperties) override;
  LogicalResult
      setPropertiesFromAttr(OperationName, OpaqueProperties, Attribute,
                            function_ref<InFlightDiagnostic()>) override;
  Attribute getPropertiesAsAttr(Operation *) override;
  void copyProperties(OpaqueProperties, OpaqueProperties) override;
  bool compareProperties(OpaqueProperties, OpaqueProperties) override;
  llvm::hash_code hashProperties(OpaqueProperties) override;

private:
  DynamicOpDefinition(PythonDialect &dialect, StringRef name,
                      std::vector<Field> fields);

  struct Group {
    SmallVector<const Field *, 2> fields;
    /// How many of them are optional or variadic.
    unsigned numVariable = 0;
    bool hasSameSizes = false;
    StringAttr sizesName;
    unsigned sizesSlot = -1;
  };

  /// How many entries each field of one kind has.
  struct Sizes {
    unsigned of(const Field &field) const {
      return field.arity == Arity::Single ? 1
             : listed                     ? listed[field.index]
                                          : shared;
    }
    const int32_t *listed = nullptr;
    unsigned shared = 0;
  };

  /// The layout must be right.
  Sizes getSizes(const OpInputs &, FieldKind, unsigned total) const;
  std::optional<Segment> getVariableSegment(const OpInputs &, const Field &,
                                            unsigned total) const;
  std::string explainVariableLayout(const OpInputs &, FieldKind,
                                    unsigned total) const;
  Attribute getSegmentSizes(const OpInputs &, const Group &) const;
  Attribute getInherent(const OpInputs &, StringAttr name, unsigned slot) const;
  MutableArrayRef<Attribute> getSlots(OpaqueProperties properties) const;
  void addBytecodeInterface();

  // Each returns whether all is well, and otherwise says why not in `error`.
  template <typename Values, typename AnySizes>
  bool checkValues(FieldKind, Values, AnySizes, bool variablesOnly, Solutions &,
                   std::string &error) const;
  bool checkAttributes(const OpInputs &, bool variablesOnly, Solutions &,
                       std::string &error) const;
  bool checkRegions(Operation *, Solutions &, std::string &error) const;

  std::vector<Field> fields;
  Group groups[numFieldKinds];
  /// The names of the attributes kept as properties; empty in dictionary form.
  SmallVector<StringAttr, 0> slotNames;
  SmallVector<TypeID, 6> traits;
  SmallVector<std::pair<const void *, std::shared_ptr<void>>, 0> states;

  template <typename T> static inline const char stateKey = 0;
  static void **vtable;
};

} // namespace ext
