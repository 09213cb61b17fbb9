// Builds a rule's right side. The rewriter hears of it only once it is valid.
#include "core/ir/inference.h"
#include "core/rules/linalg.h"
#include "core/rules/pending.h"
#include "core/rules/regions.h"
#include "core/runtime/diagnostics.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

namespace ext {
namespace {

/// Repeated rewrites would otherwise copy an ever longer list of locations.
constexpr size_t maxFlatLocations = 16;

Location fuseLocations(ArrayRef<Operation *> ops) {
  SmallVector<Location, 8> locations;
  bool isLong = false;
  for (Operation *op : ops) {
    auto fused = dyn_cast<FusedLoc>(op->getLoc());
    isLong |= fused && fused.getLocations().size() >= maxFlatLocations;
    if (!llvm::is_contained(locations, op->getLoc()))
      locations.push_back(op->getLoc());
  }
  if (locations.size() == 1)
    return locations.front();
  MLIRContext *context = ops.front()->getContext();
  if (isLong)
    return FusedLoc::get(context, locations, Attribute());
  return FusedLoc::get(locations, Attribute(), context);
}

class Replacement {
public:
  Replacement(Match &match, PatternRewriter &rewriter)
      : match(match), rewriter(rewriter), root(match.root()),
        context(root->getContext()), numMatched(match.ops.size()),
        location(fuseLocations(match.ops)), capture(context) {}

  /// Destroys the ops that were not handed over.
  ~Replacement() {
    while (match.ops.size() > numMatched) {
      llvm::for_each(match.ops.back()->getRegions(), discard);
      match.ops.pop_back_val()->erase();
    }
  }

  bool makeOps() {
    return llvm::all_of(match.rule.makers, [&](const OpMaker &maker) {
      return maker.name ? makeOp(maker) : makeConstant(maker);
    });
  }

  /// The new ops, out of the IR again.
  SmallVector<Operation *, 4> release() {
    SmallVector<Operation *, 4> made(
        ArrayRef(match.ops).drop_front(numMatched));
    match.ops.truncate(numMatched);
    for (Operation *op : made)
      op->remove();
    return made;
  }

private:
  /// Puts `op` where it will go, since a verifier may look around it.
  void stage(Operation *op) {
    bool goesLast = op->hasTrait<OpTrait::IsTerminator>();
    root->getBlock()->getOperations().insert(
        std::next(root->getIterator(), goesLast), op);
    match.ops.push_back(op);
  }

  bool verify(const OpMaker &maker, Operation *op) {
    capture.text().clear();
    return ((!maker.isStructured || succeeded(completeStructured(op))) &&
            succeeded(verifyNew(op))) ||
           match.decline("the replacement is invalid: {0}", capture.text());
  }

  /// A number takes the first of `types` that makes an acceptable attribute.
  Attribute makeAttribute(const Expr &expr, ArrayRef<Type> types,
                          function_ref<bool(Attribute)> isAcceptable) {
    if (!expr.isNumber()) {
      Entity entity = match.entity(expr, types.front());
      return entity ? toAttribute(entity) : Attribute();
    }
    std::optional<Number> number = match.number(expr);
    if (!number)
      return {};
    auto usual = dyn_cast_if_present<Attribute>(expr.entity);
    auto attempt = [&](Type type) {
      Attribute attr = type ? number->toAttribute(type) : Attribute();
      return attr && isAcceptable(attr) ? attr : Attribute();
    };
    if (Attribute attr = attempt(types.front()))
      return attr;
    if (usual && isAcceptable(usual))
      return usual;
    if (Attribute attr = attempt(number->type))
      return attr;
    for (Type type : types.drop_front())
      if (Attribute attr = attempt(type))
        return attr;
    return {};
  }

  bool makeConstant(const OpMaker &maker) {
    SmallVector<Type, 1> given;
    if (maker.results.front() &&
        !match.appendTypes(*maker.results.front(), given))
      return false;
    Type type = given.empty() ? match.type(*maker.hint) : given.front();
    Attribute value = makeAttribute(maker.attributes.front().second, type,
                                    [](Attribute) { return true; });
    if (auto typed = dyn_cast_if_present<TypedAttr>(value);
        typed && given.empty())
      type = typed.getType();
    if (!value || !type)
      return match.decline("the value of a constant is undefined");

    SmallVector<Dialect *, 8> dialects;
    for (Operation *op : ArrayRef(match.ops).take_front(numMatched))
      dialects.push_back(op->getDialect());
    dialects.push_back(context->getLoadedDialect("arith"));
    OpBuilder detached(context);
    for (Dialect *dialect : dialects)
      if (Operation *op = dialect ? dialect->materializeConstant(
                                        detached, value, type, location)
                                  : nullptr) {
        stage(op);
        return verify(maker, op);
      }
    return match.decline("no dialect makes the constant {0} of type {1}", value,
                         type);
  }

  bool makeOp(const OpMaker &maker) {
    OpParts parts;
    definition = DynamicOpDefinition::lookup(*maker.name);
    if (!addOperands(maker, parts) || !addResults(maker, parts) ||
        !addAttributes(maker, parts))
      return false;
    if (parts.needsInference() &&
        !(definition ? inferOwn(parts) : inferStock(maker, parts)))
      return match.decline("cannot infer the result types of '{0}': {1}",
                           *maker.name, capture.text());
    if (maker.hasResultSizes)
      addSizes(parts, "resultSegmentSizes", parts.resultSizes);
    Operation *op = create(maker, parts.resultTypes, parts);
    stage(op);
    PendingValues resolved(match, maker, op, rewriter);
    // Before a named op fills in its defaults, which would hide the loss.
    return keptAttributes(maker, parts, op) &&
           inheritAttributes(match, maker, op) &&
           copyRegions(match, maker, op, rewriter) && verify(maker, op);
  }

  bool keptAttributes(const OpMaker &maker, OpParts &parts, Operation *op) {
    // A stock op drops a property of the wrong class without a word.
    for (auto &[name, expr] : maker.attributes)
      if (!definition && parts.attributes.get(name) && !op->getAttr(name))
        return match.decline("'{0}' cannot have {1} as its '{2}'", *maker.name,
                             parts.attributes.get(name), name.strref());
    return true;
  }

  Operation *create(const OpMaker &maker, TypeRange types, OpParts &parts) {
    return Operation::create(location, *maker.name, types, parts.operands,
                             NamedAttrList(parts.attributes), nullptr, {},
                             maker.regions.size() + maker.hasImpliedBody);
  }

  void addSizes(OpParts &parts, StringRef name, ArrayRef<int32_t> sizes) {
    parts.attributes.append(name, DenseI32ArrayAttr::get(context, sizes));
  }

  bool addOperands(const OpMaker &maker, OpParts &parts) {
    for (const std::vector<Expr> &field : maker.operands) {
      size_t before = parts.operands.size();
      if (!match.appendValues(field, parts.operands))
        return false;
      parts.operandSizes.push_back(parts.operands.size() - before);
    }
    if (definition &&
        !definition->explainSizes(FieldKind::Operand, parts.operandSizes)
             .empty())
      return match.decline("the variadic operands of '{0}' differ in size",
                           *maker.name);
    if (maker.hasOperandSizes)
      addSizes(parts, "operandSegmentSizes", parts.operandSizes);
    return true;
  }

  bool addResults(const OpMaker &maker, OpParts &parts) {
    for (auto [index, field] : llvm::enumerate(maker.results)) {
      size_t before = parts.resultTypes.size();
      if (field && !match.appendTypes(*field, parts.resultTypes))
        return false;
      parts.resultSizes.push_back(
          field ? int32_t(parts.resultTypes.size() - before)
                : OpParts::toInfer);
      if (!definition)
        continue;
      const Constraint &constraint =
          *definition->getFields(FieldKind::Result)[index]->constraint;
      if (constraint.hasVariables)
        for (Type type : ArrayRef(parts.resultTypes).drop_front(before))
          constraint.check(type, parts.solutions);
    }
    return true;
  }

  /// The type that a constant op's number should take.
  Type constantType(const OpMaker &maker, OpParts &parts) {
    if (!maker.name->hasTrait<OpTrait::ConstantLike>())
      return {};
    if (!parts.resultTypes.empty())
      return parts.resultTypes.front();
    if (definition)
      if (Entity fixed = definition->getFields(FieldKind::Result)
                             .front()
                             ->constraint->build(context, {}))
        return dyn_cast<Type>(fixed);
    return match.type(*maker.hint);
  }

  bool addAttributes(const OpMaker &maker, OpParts &parts) {
    if (maker.attributes.empty())
      return true;
    SmallVector<Type, 8> types{constantType(maker, parts)};
    llvm::append_range(types, ValueRange(parts.operands).getTypes());
    types.append(parts.resultTypes);
    for (auto &[name, expr] : maker.attributes) {
      Attribute attr =
          makeAttribute(expr, types, [&, name = name](Attribute candidate) {
            return allows(name, candidate, parts);
          });
      // A variable may have captured an attribute that was absent.
      if (attr)
        parts.attributes.append(name, attr);
      else if (expr.kind != Expr::Kind::Entity)
        return match.decline(
            "attribute '{0}' of '{1}' is undefined, or has the wrong type",
            name.strref(), *maker.name);
    }
    return true;
  }

  bool allows(StringAttr name, Attribute attr, OpParts &parts) {
    if (!definition)
      return true;
    for (const Field *field : definition->getFields(FieldKind::Attribute)) {
      if (field->attrName != name)
        continue;
      Solutions solutions = parts.solutions;
      // It binds the operands before it misses the attributes still to come.
      if (field->constraint->hasVariables)
        definition->bindVariables(parts.getInputs(context), solutions);
      return field->constraint->check(attr, solutions);
    }
    return true;
  }

  bool inferOwn(OpParts &parts) {
    capture.text() = parts.infer(*definition, location);
    return capture.text().empty();
  }

  bool inferStock(const OpMaker &maker, OpParts &parts) {
    if (maker.isStructured) {
      OwningOpRef<Operation *> probe = create(maker, {}, parts);
      appendTypesOfOuts(*probe, parts.resultTypes);
      return true;
    }
    OperationName name = *maker.name;
    auto *inference = name.getInterface<InferTypeOpInterface>();
    capture.text() = "it has no inference";
    // It would read the regions, which come later.
    if (!inference || !maker.regions.empty())
      return false;
    // Inference casts its inputs unchecked. The verifier of a stand-in, whose
    // result is wrong, checks them before it comes to that.
    Type none = NoneType::get(context);
    Operation *probe = create(maker, none, parts);
    llvm::scope_exit destroy([&] { probe->destroy(); });
    capture.text().clear();
    if (failed(name.verifyInvariants(probe)))
      for (StringRef about : {"op operand", "attribute '", " operands, but"})
        if (StringRef(capture.text()).contains(about))
          return false;
    capture.text().clear();
    return succeeded(inference->inferReturnTypes(
        context, location, parts.operands, probe->getRawDictionaryAttrs(),
        probe->getPropertiesStorage(), {}, parts.resultTypes));
  }

  Match &match;
  PatternRewriter &rewriter;
  Operation *const root;
  MLIRContext *const context;
  const size_t numMatched;
  const Location location;
  /// Of the op being made; null if that is a stock op.
  DynamicOpDefinition *definition = nullptr;
  FirstError capture;
};

/// Whether each item of the replacement has as many values as its result
/// converts to. Items that are groups share out what the others leave.
bool fitsConversion(Match &match) {
  ArrayRef<Expr> items = match.rule.replacement;
  ArrayRef<unsigned> offsets = match.converted->resultOffsets;
  auto fits = [&](const Expr &item, size_t result) {
    SmallVector<Value, 4> values;
    size_t count = offsets[result + 1] - offsets[result];
    return match.appendValues(item, values) &&
           (values.size() == count ||
            match.decline("result #{0} converts to {1}, but the rule gives {2}",
                          result, counted(count, "value"), values.size()));
  };
  size_t first = 0, end = offsets.size() - 1;
  while (!items.empty() && !items.front().isGroup() && first < end)
    if (!fits(items.consume_front(), first++))
      return false;
  while (!items.empty() && !items.back().isGroup() && first < end)
    if (!fits(items.consume_back(), --end))
      return false;
  return true;
}

void replaceInConversion(Match &match, ValueRange values,
                         PatternRewriter &rewriter) {
  ArrayRef<unsigned> offsets = match.converted->resultOffsets;
  SmallVector<SmallVector<Value>> groups;
  for (auto [start, end] : llvm::zip(offsets, offsets.drop_front()))
    groups.emplace_back(values.slice(start, end - start));
  static_cast<ConversionPatternRewriter &>(rewriter).replaceOpWithMultiple(
      match.root(), std::move(groups));
}

/// Whether the new ops and `values` can take the place of the root.
bool canReplaceRoot(Match &match, ArrayRef<Value> values) {
  Operation *root = match.root();
  ArrayRef<Operation *> made =
      ArrayRef(match.ops).drop_front(match.rule.matchers.size());
  if (match.converted && !fitsConversion(match))
    return false;
  if (!llvm::equal(ValueRange(values).getTypes(), match.rootTypes))
    return match.decline("the replacement's types differ from the root's");
  // In a graph region, an op can reach its own results.
  auto isFromRoot = [&](Value value) { return value.getDefiningOp() == root; };
  if (llvm::any_of(values, isFromRoot) ||
      llvm::any_of(made, [&](Operation *op) {
        return llvm::any_of(op->getOperands(), isFromRoot);
      }))
    return match.decline("the replacement uses the root");
  if (!root->getNextNode() || !made.empty()) {
    auto isTerminator = [](Operation *op) {
      return op->hasTrait<OpTrait::IsTerminator>();
    };
    bool endsBlock = isTerminator(root);
    if (llvm::count_if(made, isTerminator) != endsBlock ||
        (endsBlock && !isTerminator(made.back())))
      return match.decline("only a terminator can replace a terminator");
  }
  return true;
}

} // namespace

bool replaceRoot(Match &match, PatternRewriter &rewriter) {
  if (!match.root()->getBlock())
    return match.decline("the root is not in a block");
  SmallVector<Value, 4> values;
  SmallVector<Operation *, 2> absorbed;
  auto isReady = [&] {
    return match.appendValues(match.rule.replacement, values) &&
           canReplaceRoot(match, values) &&
           keepsEffects(match, values, absorbed);
  };
  if (match.rule.makers.empty()) {
    if (!isReady())
      return false;
  } else {
    SmallVector<Operation *, 4> made;
    if (Replacement replacement(match, rewriter);
        replacement.makeOps() && isReady())
      made = replacement.release();
    else
      return false;
    insertWithRegions(match, made, absorbed, rewriter);
  }
  if (match.converted)
    replaceInConversion(match, values, rewriter);
  else
    rewriter.replaceOp(match.root(), values);
  for (Operation *op : absorbed)
    rewriter.eraseOp(op);
  return true;
}

} // namespace ext
