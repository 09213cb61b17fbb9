// Steps through the elements of a format, to parse or to print.
#include "core/assembly/format.h"
#include "core/assembly/sketch.h"

namespace ext {

std::vector<const Form *> &Form::all() {
  static std::vector<const Form *> forms;
  return forms;
}

bool Form::isPresent(const Subject &subject, const Element &element) const {
  return subject.anyPresent(element.children) ||
         subject.anyPresent(element.otherwise);
}

bool Form::saysAll(const Subject &subject, const Element &element,
                   bool &isUnusual) const {
  return subject.saysAll(element.children, isUnusual);
}

void Form::sketch(const Subject &subject, const Element &element) const {
  if (printsNothing(subject, element))
    return subject.sketch->forbid(element.key);
  print(subject, element);
  subject.forbidTails(element);
  subject.sketch->forbid(element.more);
}

Parsed::Parsed(const Format &format, AsmParser &parser, OpAsmParser *opParser,
               NamedAttrList *attributes)
    : format(format), parser(parser), opParser(opParser),
      attributes(attributes), slots(format.fields.size() + numFieldKinds) {}

Parsed::~Parsed() {
  // After an error, earlier ops may use what these regions define.
  for (std::unique_ptr<Region> &region : regions)
    if (region)
      for (Block &block : *region)
        block.dropAllDefinedValueUses();
}

ParseResult Parsed::parse(ArrayRef<Element> elements) {
  for (const Element &element : elements) {
    if (element.isTrailing && isAtEnd() &&
        element.style.kind != Style::Kind::BareList)
      continue;
    if (element.form->parse(*this, element, false))
      return failure();
  }
  return success();
}

bool Parsed::isAtEnd() const {
  return opParser ? isAtEndOfOp(nextToken(parser))
                  : end && nextToken(parser) >= end;
}

void Parsed::setAttr(const Element &element, Attribute attr) {
  attrs[element.slot] = attr;
  if (attr && attributes)
    attributes->append(element.field->attrName, attr);
}

Attribute Parsed::getAttrOrDefault(unsigned slot) const {
  return attrs[slot] ? attrs[slot] : format.fields[slot].defaultValue;
}

bool Parsed::goesOn(const Element &element) const {
  return mayMatch(element.more) && succeeded(parser.parseOptionalComma());
}

Attribute Subject::getAttr(const Element &element) const {
  if (!op)
    return isAbsent(parameters[element.slot]) ? Attribute()
                                              : parameters[element.slot];
  return format.definition->getAttr(OpInputs::of(op), *element.field);
}

Segment Subject::getSegment(const Element &element) const {
  unsigned total = DynamicOpDefinition::countOf(op, element.fieldKind);
  if (!element.field)
    return {0, total};
  if (format.definition->hasFixedLayout(element.fieldKind, total))
    return {element.field->index, 1};
  segments.resize(format.fields.size());
  std::optional<Segment> &segment = segments[element.slot];
  if (!segment)
    segment = format.definition->getSegment(op, *element.field);
  return *segment;
}

TypeRange Subject::getTypes(const Element &element) const {
  auto [start, size] = getSegment(element);
  if (element.fieldKind == FieldKind::Operand)
    return TypeRange(ValueRange(op->getOperands().slice(start, size)));
  return TypeRange(ValueRange(op->getResults().slice(start, size)));
}

bool Subject::anyPresent(ArrayRef<Element> elements) const {
  return llvm::any_of(elements, [&](const Element &each) {
    return !each.isRef && each.form->isPresent(*this, each);
  });
}

bool Subject::saysAll(ArrayRef<Element> elements, bool &isUnusual) const {
  return llvm::all_of(elements, [&](const Element &each) {
    return each.form->saysAll(*this, each, isUnusual);
  });
}

void Subject::print(ArrayRef<Element> elements) const {
  for (const Element &element : elements)
    if (!sketch)
      element.form->print(*this, element);
    else if (op && element.isTrailing)
      sketch->forbidEnd([&] { element.form->sketch(*this, element); });
    else
      element.form->sketch(*this, element);
}

void Subject::separate(const Element &element, size_t index) const {
  if (index || element.space)
    printer->getStream() << (index ? ", " : " ");
}

void Subject::forbidTails(const Element &element) const {
  static const Key colon = {Start{{":"}}};
  for (const Key &key : element.tails)
    sketch->forbid(key);
  if (element.is(attributeForm) && element.style.takesColon(getAttr(element)))
    sketch->forbid(colon);
}

} // namespace ext
