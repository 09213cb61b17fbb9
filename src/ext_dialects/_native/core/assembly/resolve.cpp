// Turns what a format has read into an op, inferring the types left unwritten.
#include "core/assembly/format.h"
#include "core/ir/inference.h"

namespace ext {
namespace {

class Resolver {
public:
  Resolver(Parsed &parsed, OperationState &state)
      : parsed(parsed), format(parsed.format), definition(*format.definition),
        parser(*parsed.opParser), state(state) {}

  ParseResult run() {
    if (splitOperands() || splitResults() ||
        (format.bindsVariables && checkFields(true)) || inferTypes() ||
        addOperands() || (format.inferFn && callInference()) || addResults())
      return failure();
    addSuccessors();
    return addRegions();
  }

private:
  Parsed::Slot &slotOf(const Field *field) {
    return parsed.slots[format.slotOf(field)];
  }
  Parsed::Slot &slotOfAll(FieldKind kind) {
    return parsed.slots[format.slotOfAll(kind)];
  }
  ArrayRef<Type> typesOf(const Field *field) {
    Segment segment = slotOf(field).types;
    return ArrayRef(parsed.types).slice(segment.start, segment.size);
  }
  InFlightDiagnostic error(const Twine &message = {}) {
    return parser.emitError(parser.getNameLoc(), message);
  }

  /// Making a dictionary asserts that the names differ.
  ParseResult getDictionary(DictionaryAttr &dictionary) {
    if (auto twice = state.attributes.findDuplicate())
      return error() << "attribute '" << twice->getName().getValue()
                     << "' occurs more than once in the attribute list";
    dictionary = state.attributes.getDictionary(state.getContext());
    return success();
  }

  /// Shares out one list of all operands or results among their fields.
  ParseResult split(FieldKind kind, Segment Parsed::Slot::*member) {
    Segment all = slotOfAll(kind).*member;
    OpInputs inputs;
    if (definition.getSegmentSizesName(kind) &&
        getDictionary(inputs.attributes))
      return failure();
    if (std::string reason = definition.explainLayout(inputs, kind, all.size);
        !reason.empty())
      return error(reason);
    for (const Field *field : definition.getFields(kind)) {
      Segment part = *definition.getSegment(inputs, *field, all.size);
      slotOf(field).*member = {all.start + part.start, part.size};
    }
    return success();
  }

  ParseResult splitOperands() {
    constexpr FieldKind kind = FieldKind::Operand;
    if (format.allValues[unsigned(kind)] && split(kind, &Parsed::Slot::values))
      return failure();
    if (!format.allTypes[unsigned(kind)])
      return success();
    Segment all = slotOfAll(kind).types;
    unsigned count = 0;
    for (const Field *field : definition.getFields(kind)) {
      Parsed::Slot &slot = slotOf(field);
      slot.types = {all.start + count, slot.values.size};
      count += slot.values.size;
    }
    if (count == all.size)
      return success();
    return error() << "has " << counted(count, "operand") << ", but "
                   << counted(all.size, "operand type");
  }

  ParseResult splitResults() {
    return failure(format.allTypes[unsigned(FieldKind::Result)] &&
                   split(FieldKind::Result, &Parsed::Slot::types));
  }

  /// Checks the attributes and the types known so far, which binds variables.
  ParseResult checkFields(bool variablesOnly) {
    for (const Field &field : format.fields) {
      const Constraint &constraint = *field.constraint;
      if (variablesOnly && !constraint.hasVariables)
        continue;
      auto check = [&](Entity entity) -> ParseResult {
        if (constraint.check(entity, solutions))
          return success();
        return error() << field.label() << " "
                       << constraint.explain(entity, solutions.front());
      };
      for (Type type : typesOf(&field))
        if (check(type))
          return failure();
      if (field.kind != FieldKind::Attribute)
        continue;
      Attribute attr = state.attributes.get(field.attrName);
      if (!attr && field.defaultValue)
        state.addAttribute(field.attrName, attr = field.defaultValue);
      if (!attr && field.arity == Arity::Single)
        return error() << "requires attribute '" << field.attrName.getValue()
                       << "'";
      if (attr && check(toEntity(attr)))
        return failure();
    }
    return success();
  }

  ParseResult inferTypes() {
    for (auto [field, source] : llvm::zip(format.fields, format.typeSources)) {
      if (source.origin != TypeOrigin::Constraint && !source.model)
        continue;
      unsigned count =
          field.kind == FieldKind::Operand ? slotOf(&field).values.size : 1;
      if (count == 0)
        continue;
      const Field &model = source.model ? *source.model : field;
      Type type =
          typesOf(&model).empty()
              ? model.constraint->buildType(state.getContext(), solutions)
              : typesOf(&model)[0];
      if (!type)
        return error() << "cannot infer the type of " << field.label() << ": "
                       << model.constraint->describe(solutions.front())
                       << " does not give one valid type";
      slotOf(&field).types = {unsigned(parsed.types.size()), count};
      parsed.types.append(count, type);
    }
    // What these copy is known by now.
    for (auto [field, source] : llvm::zip(format.fields, format.typeSources)) {
      if (!source.copy)
        continue;
      SmallVector<Type, 2> types = source.copy.of(
          [&](unsigned index) { return typesOf(&format.fields[index]); });
      slotOf(&field).types = {unsigned(parsed.types.size()),
                              unsigned(types.size())};
      parsed.types.append(types);
    }
    return success();
  }

  ParseResult addSegmentSizes(FieldKind kind) {
    SmallVector<int32_t, 8> sizes;
    for (const Field *field : definition.getFields(kind))
      sizes.push_back(slotOf(field).types.size);
    if (std::string reason = definition.explainSizes(kind, sizes);
        !reason.empty())
      return error(reason);
    if (StringAttr name = definition.getSegmentSizesName(kind);
        name && llvm::is_contained(format.elided, name))
      state.addAttribute(name,
                         DenseI32ArrayAttr::get(state.getContext(), sizes));
    return success();
  }

  ParseResult addOperands() {
    for (const Field *field : definition.getFields(FieldKind::Operand)) {
      Segment values = slotOf(field).values;
      ArrayRef<Type> types = typesOf(field);
      if (values.size != types.size())
        return error() << field->label() << " has "
                       << counted(values.size, "value") << ", but "
                       << counted(types.size(), "type");
      for (unsigned i = 0; i < values.size; ++i)
        if (parser.resolveOperand(parsed.operands[values.start + i], types[i],
                                  state.operands))
          return failure();
    }
    return addSegmentSizes(FieldKind::Operand);
  }

  ParseResult callInference() {
    DictionaryAttr attributes;
    SmallVector<Type> types;
    if (checkFields(false) || getDictionary(attributes))
      return failure();
    if (failed(format.inferFn(ValueRange(state.operands).getTypes(), attributes,
                              state.location, types)))
      return error("failed to infer its result types");
    unsigned start = parsed.types.size();
    parsed.types.append(types);
    for (auto [field, count] :
         llvm::zip(definition.getFields(FieldKind::Result),
                   shareInferred(definition, types.size())))
      if (field->inferred)
        slotOf(field).types = {std::exchange(start, start + count), count};
    return success();
  }

  ParseResult addResults() {
    for (const Field *field : definition.getFields(FieldKind::Result))
      state.addTypes(typesOf(field));
    return addSegmentSizes(FieldKind::Result);
  }

  /// Calls `visit` with each run of regions or successors, in the op's order.
  template <typename Visit> void forEachRun(FieldKind kind, Visit visit) {
    if (format.allValues[unsigned(kind)])
      return visit(slotOfAll(kind).values, Arity::Variadic);
    for (const Field *field : definition.getFields(kind))
      visit(slotOf(field).values, field->arity);
  }

  void addSuccessors() {
    forEachRun(FieldKind::Successor, [&](Segment run, Arity) {
      llvm::append_range(
          state.successors,
          ArrayRef(parsed.successors).slice(run.start, run.size));
    });
  }

  ParseResult addRegions() {
    std::optional<RegisteredOperationName> terminator;
    if (!format.terminator.empty() &&
        !(terminator = RegisteredOperationName::lookup(format.terminator,
                                                       state.getContext())))
      return error() << "needs its terminator '" << format.terminator
                     << "', which is not loaded";
    forEachRun(FieldKind::Region, [&](Segment run, Arity arity) {
      if (run.size == 0 && arity == Arity::Single)
        state.addRegion();
      for (unsigned i = 0; i < run.size; ++i) {
        std::unique_ptr<Region> &region = parsed.regions[run.start + i];
        if (format.singleBlock && region->empty())
          region->emplaceBlock();
        if (terminator && !region->back().mightHaveTerminator())
          region->back().push_back(
              Operation::create(OperationState(state.location, *terminator)));
        state.addRegion(std::move(region));
      }
    });
    return success();
  }

  Parsed &parsed;
  const Format &format;
  const DynamicOpDefinition &definition;
  OpAsmParser &parser;
  OperationState &state;
  Solutions solutions;
};

} // namespace

ParseResult resolve(Parsed &parsed, OperationState &state) {
  return Resolver(parsed, state).run();
}

} // namespace ext
