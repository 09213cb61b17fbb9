// Makes a format, or a way to name results, part of a definition.
#include "core/assembly/format.h"

namespace ext {
namespace {

void prepare(Format &format, std::vector<Element> &elements) {
  for (Element &element : elements) {
    element.form->prepare(format, element);
    prepare(format, element.children);
    prepare(format, element.otherwise);
  }
}

void printOp(const Format &format, Operation *op, OpAsmPrinter &printer,
             StringRef defaultDialect) {
  Subject subject{format, &printer, &printer, op};
  if (!canPrintOp(subject))
    return printer.printGenericOp(op);
  StringRef name = op->getName().getStringRef();
  auto [dialect, rest] = name.split('.');
  printer.getStream() << (dialect == defaultDialect && !rest.contains('.')
                              ? rest
                              : name);
  subject.print(format.elements);
}

/// How the format can print those parameters, if it can.
std::optional<Subject> findWayToPrint(const Format &format, StringRef mnemonic,
                                      ArrayRef<Attribute> parameters) {
  Subject subject{format, nullptr, nullptr, nullptr, parameters};
  for (bool writesDefaults : {false, true}) {
    subject.writesDefaults = writesDefaults;
    if (canPrintParameters(subject, mnemonic))
      return subject;
  }
  return std::nullopt;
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
  prepare(*format, format->elements);
  // One list of all operands or results does not show where its groups end.
  if (!format->allValues[unsigned(FieldKind::Operand)])
    format->elided.push_back(
        definition.getSegmentSizesName(FieldKind::Operand));
  if (!format->allTypes[unsigned(FieldKind::Result)])
    format->elided.push_back(definition.getSegmentSizesName(FieldKind::Result));
  for (auto [field, source] : llvm::zip(format->fields, format->typeSources)) {
    bool isBuilt = source.origin == TypeOrigin::Constraint;
    format->bindsVariables |= isBuilt && field.constraint->hasVariables;
    format->infersTypes |=
        source.model || source.copy || (isBuilt && format->checksInference);
  }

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
      [format,
       &definition](AsmParser &parser, const char *end,
                    SmallVectorImpl<Attribute> &parameters) -> ParseResult {
    Parsed parsed(*format, parser, nullptr, nullptr);
    parsed.end = end;
    if (parsed.parse(format->elements))
      return failure();
    for (auto [slot, field] : llvm::enumerate(format->fields))
      if (!parameters.emplace_back(parsed.getAttrOrDefault(slot)) &&
          slot != definition.typeIndex)
        return parser.emitError(parser.getCurrentLocation())
               << "expected the parameter '" << field.name << "'";
    return success();
  };
  definition.readsDefaultSyntax =
      format->elements.size() == 1 && !format->elements[0].style.cases.empty();
  StringRef mnemonic = definition.mnemonic;
  definition.printFn = [format, mnemonic](AsmPrinter &printer,
                                          ArrayRef<Attribute> parameters,
                                          bool withName) {
    std::optional<Subject> subject =
        findWayToPrint(*format, mnemonic, parameters);
    if (!subject)
      return false;
    printer << (withName ? mnemonic : "");
    subject->printer = &printer;
    subject->print(format->elements);
    return true;
  };
  // Without its name, only a last literal shows where the text ends.
  if (!format->elements.empty() && format->elements.back().is(literalForm))
    definition.canStripFn = [format, mnemonic](ArrayRef<Attribute> parameters) {
      return findWayToPrint(*format, mnemonic, parameters).has_value();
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
