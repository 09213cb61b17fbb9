// Makes a format, or a way to name results, part of a definition.
#include "core/assembly/format.h"

namespace ext {
namespace {

using Kind = Element::Kind;

void prepare(Format &format, std::vector<Element> &elements) {
  for (Element &element : elements) {
    if (element.kind == Kind::Literal) {
      element.spaced = (element.space ? " " : "") + element.text;
      element.punctuation = Punctuation::lookup(element.text);
    }
    if (element.kind == Kind::Attribute)
      format.elided.push_back(element.field->attrName);
    if (element.kind == Kind::Values && !element.field)
      format.allValues[unsigned(element.fieldKind)] = true;
    if (element.kind == Kind::Types && !element.field)
      format.allTypes[unsigned(element.fieldKind)] = true;
    format.hasPropDict |= element.kind == Kind::PropDict;
    prepare(format, element.children);
    prepare(format, element.otherwise);
  }
}

/// Printing skips the verifier on request, so this assumes nothing.
bool hasLayout(const DynamicOpDefinition &definition, Operation *op) {
  OpInputs inputs = OpInputs::of(op);
  for (FieldKind kind : {FieldKind::Operand, FieldKind::Result,
                         FieldKind::Region, FieldKind::Successor}) {
    unsigned total = DynamicOpDefinition::countOf(op, kind);
    ArrayRef<const Field *> fields = definition.getFields(kind);
    if (fields.empty() ? total != 0
                       : !definition.getSegment(inputs, *fields[0], total))
      return false;
  }
  return !llvm::is_contained(op->getOperands(), Value());
}

/// Whether `constraint` builds `type`, and not just one with the same shape and
/// element type but another encoding or layout.
bool builds(const Constraint &constraint, Type type) {
  Solutions solutions;
  return constraint.check(type, solutions) &&
         constraint.build(type.getContext(), solutions.front()) == Entity(type);
}

/// Whether the parser would infer the types that the op has. A trait, too, may
/// let types differ that it would make the same.
bool hasInferredTypes(const Format &format, Operation *op) {
  auto typesOf = [&](const Field &field) {
    auto [start, size] = *format.definition->getSegment(op, field);
    return TypeRange(field.kind == FieldKind::Operand
                         ? ValueRange(op->getOperands().slice(start, size))
                         : ValueRange(op->getResults().slice(start, size)));
  };
  for (auto [field, source] : llvm::zip(format.fields, format.typeSources)) {
    bool isComposed = source == Format::FromConstraint &&
                      field.constraint->kind != Constraint::Kind::Is &&
                      field.constraint->kind != Constraint::Kind::Variable;
    if (source >= 0 || isComposed)
      for (Type type : typesOf(field))
        if (isComposed ? !builds(*field.constraint, type)
                       : type != typesOf(format.fields[source]).front())
          return false;
  }
  return true;
}

void printOp(const Format &format, Operation *op, OpAsmPrinter &printer,
             StringRef defaultDialect) {
  Subject subject{format, printer, &printer, op};
  if ((format.canCallPython && !format.canCallPython()) ||
      !hasLayout(*format.definition, op) || !hasInferredTypes(format, op) ||
      !subject.canPrint(format.elements))
    return printer.printGenericOp(op);
  StringRef name = op->getName().getStringRef();
  auto [dialect, rest] = name.split('.');
  printer.getStream() << (dialect == defaultDialect && !rest.contains('.')
                              ? rest
                              : name);
  subject.print(format.elements);
}

struct ResultNames {
  ResultNamesFn fn;
};

struct AsmModel : OpAsmOpInterface::Concept {
  using Interface = OpAsmOpInterface;
  AsmModel()
      : Concept{
            nullptr,
            [](const Concept *, Operation *, Region &, OpAsmSetValueNameFn) {},
            [](const Concept *, Operation *, OpAsmSetBlockNameFn) {},
            [] { return StringRef(); }} {}
};

} // namespace

void attachFormat(DynamicOpDefinition &definition, Format owned) {
  auto format = std::make_shared<Format>(std::move(owned));
  format->definition = &definition;
  prepare(*format, format->elements);
  // One list of all operands or results does not show where its groups end.
  if (!format->allValues[unsigned(FieldKind::Operand)])
    format->elided.push_back(
        definition.getSegmentSizesName(FieldKind::Operand));
  if (!format->allTypes[unsigned(FieldKind::Result)])
    format->elided.push_back(definition.getSegmentSizesName(FieldKind::Result));
  for (auto [field, source] : llvm::zip(format->fields, format->typeSources))
    format->bindsVariables |=
        source == Format::FromConstraint && field.constraint->hasVariables;

  definition.parseFn = [format](OpAsmParser &parser, OperationState &state) {
    Parsed parsed(*format, parser, &parser, &state.attributes);
    return failure(parsed.parse(format->elements) || resolve(parsed, state));
  };
  definition.printFn = [format](Operation *op, OpAsmPrinter &printer,
                                StringRef defaultDialect) {
    printOp(*format, op, printer, defaultDialect);
  };
}

void attachFormat(ParametricDefinition &definition, Format owned) {
  auto format = std::make_shared<Format>(std::move(owned));
  prepare(*format, format->elements);
  definition.parseFn =
      [format](AsmParser &parser,
               SmallVectorImpl<Attribute> &parameters) -> ParseResult {
    Parsed parsed(*format, parser, nullptr, nullptr);
    SMLoc start = parser.getCurrentLocation();
    if (parsed.parse(format->elements))
      return failure();
    // MLIR would skip them. The name comes before `start`.
    if (parser.getCurrentLocation() == start && peekCharacter(parser) == '<' &&
        !llvm::isSpace(start.getPointer()[-1]))
      return parser.emitError(start, "expected no parameters");
    for (auto [field, slot] : llvm::zip(format->fields, parsed.slots))
      if (!parameters.emplace_back(slot.attr ? slot.attr : field.defaultValue))
        return parser.emitError(parser.getCurrentLocation())
               << "expected the parameter '" << field.name << "'";
    return success();
  };
  definition.printFn = [format](AsmPrinter &printer,
                                ArrayRef<Attribute> parameters) {
    Subject{*format, printer, nullptr, nullptr, parameters}.print(
        format->elements);
  };
}

void attachResultNames(DynamicOpDefinition &definition, ResultNamesFn fn) {
  definition.getState<ResultNames>().fn = std::move(fn);
  definition.addInterface<AsmModel>().getAsmResultNames =
      [](const AsmModel::Concept *, Operation *op, OpAsmSetValueNameFn set) {
        DynamicOpDefinition::lookup(op)->findState<ResultNames>()->fn(op, set);
      };
}

void attachResultNames(DynamicOpDefinition &definition,
                       std::vector<std::string> names) {
  attachResultNames(definition, [&definition, names = std::move(names)](
                                    Operation *op, OpAsmSetValueNameFn set) {
    for (auto [field, name] :
         llvm::zip(definition.getFields(FieldKind::Result), names))
      if (auto segment = definition.getSegment(op, *field);
          segment && segment->size)
        set(op->getResult(segment->start), name);
  });
}

} // namespace ext
