// Writes an op, a type or an attribute as the elements of a format say.
#include "core/assembly/format.h"
#include "core/assembly/sketch.h"

namespace ext {
namespace {

using Kind = Element::Kind;

/// Whether leaving the element out would lose something.
bool isPresent(const Subject &subject, const Element &element) {
  auto any = [&](ArrayRef<Element> elements) {
    return llvm::any_of(elements, [&](const Element &child) {
      return !child.isRef && isPresent(subject, child);
    });
  };
  switch (element.kind) {
  case Kind::Attribute: {
    Attribute attr = subject.getAttr(element);
    return attr && attr != element.field->defaultValue;
  }
  case Kind::Values:
  case Kind::Types: {
    Segment segment = subject.getSegment(element);
    if (element.fieldKind == FieldKind::Region &&
        element.getArity() == Arity::Single)
      return !subject.op->getRegion(segment.start).empty();
    return segment.size != 0;
  }
  default:
    return any(element.children) || any(element.otherwise);
  }
}

/// Whether the parser would put back the same op if it were left out.
bool endsImplicitly(const Format &format, Region &region) {
  if (format.terminator.empty() || !region.hasOneBlock() ||
      region.front().empty())
    return false;
  Operation &last = region.front().back();
  // The parser adds none after an op that might be one.
  Operation *before = last.getPrevNode();
  return last.getName().getStringRef() == format.terminator &&
         !(before && before->mightHaveTrait<OpTrait::IsTerminator>()) &&
         last.getNumOperands() == 0 && last.getNumResults() == 0 &&
         last.getNumRegions() == 0 && last.getAttrDictionary().empty();
}

void printValue(const Subject &subject, FieldKind kind, unsigned index) {
  OpAsmPrinter &printer = *subject.opPrinter;
  if (kind == FieldKind::Operand)
    return printer.printOperand(subject.op->getOperand(index));
  if (kind == FieldKind::Successor)
    return printer.printSuccessor(subject.op->getSuccessor(index));
  Region &region = subject.op->getRegion(index);
  printer.printRegion(region, /*printEntryBlockArgs=*/true,
                      !endsImplicitly(subject.format, region),
                      /*printEmptyBlock=*/!subject.format.singleBlock);
}

void printDictionary(const Subject &subject, const Element &element) {
  NamedAttrList attrs = subject.getDictionary(element);
  if (attrs.empty())
    return;
  OpAsmPrinter &printer = *subject.opPrinter;
  if (element.kind == Kind::AttrDict)
    printer.printOptionalAttrDict(attrs);
  else if (element.kind == Kind::AttrDictWithKeyword)
    printer.printOptionalAttrDictWithKeyword(attrs);
  else
    printer << " <" << attrs.getDictionary(subject.op->getContext()) << ">";
}

void printElement(const Subject &subject, const Element &element) {
  AsmPrinter &printer = *subject.printer;
  // What comes before the element's entry of that index.
  auto separate = [&](size_t index) {
    if (index || element.space)
      printer.getStream() << (index ? ", " : " ");
  };
  switch (element.kind) {
  case Kind::Literal:
    printer.getStream() << element.spaced;
    return;
  case Kind::Space:
    printer.getStream() << element.text;
    return;
  case Kind::Newline:
    return printer.printNewline();
  case Kind::Attribute:
    if (Attribute attr = subject.getAttr(element)) {
      separate(0);
      element.style.print(printer, attr);
    }
    return;
  case Kind::Values: {
    Segment segment = subject.getSegment(element);
    for (unsigned i = 0; i < segment.size; ++i) {
      separate(i);
      printValue(subject, element.fieldKind, segment.start + i);
    }
    return;
  }
  case Kind::Types:
    for (auto [i, type] : llvm::enumerate(subject.getTypes(element))) {
      separate(i);
      element.style.print(printer, type);
    }
    return;
  case Kind::FunctionalType:
    separate(0);
    return printer.printFunctionalType(subject.getTypes(element.children[0]),
                                       subject.getTypes(element.children[1]));
  case Kind::AttrDict:
  case Kind::AttrDictWithKeyword:
  case Kind::PropDict:
    return printDictionary(subject, element);
  case Kind::Group:
    return subject.print(subject.isTaken(element) ? element.children
                                                  : element.otherwise);
  case Kind::OIList:
    return subject.print(element.children);
  case Kind::Struct: {
    size_t count = 0;
    for (const Element &member : element.children)
      if (isPresent(subject, member)) {
        separate(count++);
        printer.getStream() << member.field->name << " = ";
        member.style.print(printer, subject.getAttr(member));
      }
    return;
  }
  case Kind::Custom:
    return element.printFn(subject, element);
  }
}

/// Notes what the parser would go on to read after an attribute.
void forbidTails(const Subject &subject, const Element &element) {
  static const Key colon = {Start{{":"}}};
  for (const Key &key : element.tails)
    subject.sketch->forbid(key);
  if (element.kind == Kind::Attribute &&
      element.style.takesColon(subject.getAttr(element)))
    subject.sketch->forbid(colon);
}

/// Prints the element to the sketch, with what the parser looks for around it.
void sketchElement(const Subject &subject, const Element &element) {
  Sketch &sketch = *subject.sketch;
  if (element.kind == Kind::OIList) {
    // The parser tries the clauses from the first again after each.
    for (const Element &clause : element.children) {
      if (!subject.isTaken(clause))
        continue;
      for (const Element &earlier : ArrayRef(element.children.data(), &clause))
        sketch.forbid(earlier.key);
      subject.print(clause);
    }
    for (const Element &clause : element.children)
      sketch.forbid(clause.key);
  } else if (element.kind == Kind::Group) {
    if (subject.isTaken(element))
      sketch.require(element.key);
    else
      sketch.forbid(element.key);
    printElement(subject, element);
  } else if (element.kind == Kind::Custom && !sketch.isWatched()) {
    sketch.getStream() << " a";
  } else if (subject.printsNothing(element)) {
    sketch.forbid(element.key);
  } else {
    printElement(subject, element);
    auto members = llvm::make_filter_range(
        element.children, [&](auto &each) { return isPresent(subject, each); });
    bool isStruct = element.kind == Kind::Struct;
    forbidTails(subject, isStruct ? *llvm::reverse(members).begin() : element);
    if (!isStruct || llvm::range_size(members) != element.children.size())
      sketch.forbid(element.more);
  }
}

} // namespace

Attribute Subject::getAttr(const Element &element) const {
  if (!op)
    return parameters[element.slot];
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

NamedAttrList Subject::getDictionary(const Element &element) const {
  NamedAttrList shown;
  auto add = [&](NamedAttribute attr) {
    auto isDefault = [&](const Field *field) {
      return field->attrName == attr.getName() &&
             field->defaultValue == attr.getValue();
    };
    if (!llvm::is_contained(format.elided, attr.getName()) &&
        llvm::none_of(format.definition->getFields(FieldKind::Attribute),
                      isDefault))
      shown.push_back(attr);
  };
  bool isPropDict = element.kind == Kind::PropDict;
  if (!isPropDict)
    llvm::for_each(op->getRawDictionaryAttrs(), add);
  if (op->getPropertiesStorageSize() && isPropDict == format.hasPropDict) {
    NamedAttrList properties;
    op->getName().populateInherentAttrs(op, properties);
    llvm::for_each(properties, add);
    // This sorts them.
    (void)shown.findDuplicate();
  }
  return shown;
}

bool Subject::anyPresent(ArrayRef<Element> elements) const {
  return llvm::any_of(
      elements, [&](const Element &each) { return isPresent(*this, each); });
}

bool Subject::isTaken(const Element &group) const {
  return anyPresent(group.anchors) ||
         (writesDefaults && !printsNothing(group.firstToParse().front()));
}

bool Subject::printsNothing(const Element &element) const {
  switch (element.kind) {
  case Kind::Attribute: {
    Attribute attr = getAttr(element);
    auto list = dyn_cast_if_present<ArrayAttr>(attr);
    return !attr || (element.style.kind == Style::Kind::BareList && list &&
                     list.empty());
  }
  case Kind::Values:
  case Kind::Types:
    return getSegment(element).size == 0;
  case Kind::AttrDict:
  case Kind::AttrDictWithKeyword:
  case Kind::PropDict:
    return getDictionary(element).empty();
  case Kind::Struct:
    return !anyPresent(element.children);
  default:
    return false;
  }
}

void Subject::print(ArrayRef<Element> elements) const {
  for (const Element &element : elements)
    if (!sketch)
      printElement(*this, element);
    else if (op && element.isTrailing)
      sketch->forbidEnd([&] { sketchElement(*this, element); });
    else
      sketchElement(*this, element);
}

} // namespace ext
