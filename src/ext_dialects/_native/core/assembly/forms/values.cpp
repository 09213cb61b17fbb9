// Operands, regions and successors, and the types of operands and results.
#include "core/assembly/format.h"

namespace ext {
namespace {

/// Reads as many entries as the element's arity allows onto the end of `list`.
/// `parseOne(optional)` appends at most one.
template <typename List, typename ParseOne>
ParseResult parseEntries(Parsed &parsed, const Element &element, bool optional,
                         List &list, Segment &segment, ParseOne parseOne) {
  Arity arity = element.getArity();
  segment.start = list.size();
  if (parseOne(optional || arity != Arity::Single))
    return failure();
  if (arity == Arity::Variadic && list.size() > segment.start)
    while (parsed.goesOn(element))
      if (parseOne(false))
        return failure();
  segment.size = list.size() - segment.start;
  return success();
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

struct Entries : Form {
  using Form::Form;

  bool isPresent(const Subject &subject,
                 const Element &element) const override {
    Segment segment = subject.getSegment(element);
    if (element.fieldKind == FieldKind::Region &&
        element.getArity() == Arity::Single)
      return !subject.op->getRegion(segment.start).empty();
    return segment.size != 0;
  }
  bool printsNothing(const Subject &subject,
                     const Element &element) const override {
    return subject.getSegment(element).size == 0;
  }
};

struct Values : Entries {
  using Entries::Entries;

  void prepare(Format &format, Element &element) const override {
    format.allValues[unsigned(element.fieldKind)] |= !element.field;
    format.mayOmit |= format.singleBlock;
  }
  ParseResult parse(Parsed &parsed, const Element &element,
                    bool optional) const override {
    OpAsmParser &parser = *parsed.opParser;
    auto entries = [&](auto &list, char start, auto parseInto) {
      return parseEntries(parsed, element, optional, list,
                          parsed.slots[element.slot].values,
                          [&](bool mayLack) -> ParseResult {
                            if (mayLack && peekCharacter(parser) != start)
                              return success();
                            return parseInto(list.emplace_back());
                          });
    };
    if (element.fieldKind == FieldKind::Operand)
      return entries(parsed.operands, '%', [&](auto &operand) {
        return parser.parseOperand(operand);
      });
    if (element.fieldKind == FieldKind::Successor)
      return entries(parsed.successors, '^', [&](Block *&block) {
        return parser.parseSuccessor(block);
      });
    return entries(parsed.regions, '{', [&](std::unique_ptr<Region> &region) {
      region = std::make_unique<Region>();
      return parser.parseRegion(*region);
    });
  }
  void print(const Subject &subject, const Element &element) const override {
    Segment segment = subject.getSegment(element);
    for (unsigned i = 0; i < segment.size; ++i) {
      subject.separate(element, i);
      printValue(subject, element.fieldKind, segment.start + i);
    }
  }
  bool saysAll(const Subject &subject, const Element &element,
               bool &isUnusual) const override {
    if (!subject.format.singleBlock || element.fieldKind != FieldKind::Region)
      return true;
    // The parser would give an empty region a block.
    auto [start, size] = subject.getSegment(element);
    return llvm::none_of(subject.op->getRegions().slice(start, size),
                         [](Region &region) { return region.empty(); });
  }
} values("VALUES");

struct Types : Entries {
  using Entries::Entries;

  void prepare(Format &format, Element &element) const override {
    format.allTypes[unsigned(element.fieldKind)] |= !element.field;
  }
  ParseResult parse(Parsed &parsed, const Element &element,
                    bool optional) const override {
    return parseEntries(parsed, element, optional, parsed.types,
                        parsed.slots[element.slot].types,
                        [&](bool mayLack) -> ParseResult {
                          Type type;
                          if (element.style.parse(parsed.parser, type, mayLack))
                            return failure();
                          if (type)
                            parsed.types.push_back(type);
                          return success();
                        });
  }
  void print(const Subject &subject, const Element &element) const override {
    for (auto [i, type] : llvm::enumerate(subject.getTypes(element))) {
      subject.separate(element, i);
      element.style.print(*subject.printer, type);
    }
  }
} types("TYPES");

} // namespace

const Form &valuesForm = values, &typesForm = types;

} // namespace ext
