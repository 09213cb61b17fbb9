// Reads text as the elements of a format say.
#include "core/assembly/format.h"

namespace ext {
namespace {

using Kind = Element::Kind;

#define TOKEN(spelling, name)                                                  \
  {spelling, &AsmParser::parse##name, &AsmParser::parseOptional##name}
const Punctuation punctuations[] = {
    TOKEN("->", Arrow),    TOKEN(":", Colon),   TOKEN(",", Comma),
    TOKEN("=", Equal),     TOKEN("<", Less),    TOKEN(">", Greater),
    TOKEN("{", LBrace),    TOKEN("}", RBrace),  TOKEN("(", LParen),
    TOKEN(")", RParen),    TOKEN("[", LSquare), TOKEN("]", RSquare),
    TOKEN("?", Question),  TOKEN("+", Plus),    TOKEN("-", Minus),
    TOKEN("*", Star),      TOKEN("/", Slash),   TOKEN("|", VerticalBar),
    TOKEN("...", Ellipsis)};
#undef TOKEN

ParseResult parseElement(Parsed &parsed, const Element &element, bool optional);

/// False if the text does not go on with `key`, where one token cannot tell.
bool mayMatch(const Key &key, AsmParser &parser) {
  return key.size() < 2 || matches(key, nextToken(parser));
}

bool goesOn(const Element &element, AsmParser &parser) {
  return mayMatch(element.more, parser) &&
         succeeded(parser.parseOptionalComma());
}

ParseResult parseLiteral(AsmParser &parser, const Element &element,
                         bool optional) {
  const Punctuation *token = element.punctuation;
  if (!optional)
    return token ? (parser.*token->parse)() : parser.parseKeyword(element.text);
  (void)(token ? (parser.*token->parseOptional)()
               : parser.parseOptionalKeyword(element.text));
  return success();
}

/// Reads as many entries as the element's arity allows onto the end of `list`.
/// `parseOne(optional)` appends at most one.
template <typename List, typename ParseOne>
ParseResult parseEntries(AsmParser &parser, const Element &element,
                         bool optional, List &list, Segment &segment,
                         ParseOne parseOne) {
  Arity arity = element.getArity();
  segment.start = list.size();
  if (parseOne(optional || arity != Arity::Single))
    return failure();
  if (arity == Arity::Variadic && list.size() > segment.start)
    while (goesOn(element, parser))
      if (parseOne(false))
        return failure();
  segment.size = list.size() - segment.start;
  return success();
}

ParseResult parseValues(Parsed &parsed, const Element &element, bool optional) {
  OpAsmParser &parser = *parsed.opParser;
  auto entries = [&](auto &list, char start, auto parseInto) {
    return parseEntries(parser, element, optional, list,
                        parsed.slots[element.slot].values,
                        [&](bool mayLack) -> ParseResult {
                          if (mayLack && peekCharacter(parser) != start)
                            return success();
                          return parseInto(list.emplace_back());
                        });
  };
  if (element.fieldKind == FieldKind::Operand)
    return entries(parsed.operands, '%',
                   [&](auto &operand) { return parser.parseOperand(operand); });
  if (element.fieldKind == FieldKind::Successor)
    return entries(parsed.successors, '^',
                   [&](Block *&block) { return parser.parseSuccessor(block); });
  return entries(parsed.regions, '{', [&](std::unique_ptr<Region> &region) {
    region = std::make_unique<Region>();
    return parser.parseRegion(*region);
  });
}

ParseResult parseTypes(Parsed &parsed, const Element &element, bool optional) {
  return parseEntries(parsed.parser, element, optional, parsed.types,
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

ParseResult parseFunctionalType(Parsed &parsed, const Element &element) {
  AsmParser &parser = parsed.parser;
  SMLoc location = parser.getCurrentLocation();
  Type type;
  if (parser.parseType(type))
    return failure();
  auto function = dyn_cast<FunctionType>(type);
  if (!function)
    return parser.emitError(location, "expected a function type, but got ")
           << type;
  ArrayRef<Type> sides[] = {function.getInputs(), function.getResults()};
  for (auto [side, types] : llvm::zip(element.children, sides)) {
    Arity arity = side.getArity();
    if (types.size() < (arity == Arity::Single) ||
        (types.size() > 1 && arity != Arity::Variadic))
      return parser.emitError(location)
             << "expected one type for " << side.field->label() << ", but got "
             << types.size();
    parsed.slots[side.slot].types = {unsigned(parsed.types.size()),
                                     unsigned(types.size())};
    llvm::append_range(parsed.types, types);
  }
  return success();
}

ParseResult parseBareList(Parsed &parsed, const Element &element) {
  const Style &style = *element.style.element;
  SmallVector<Attribute> items(1);
  if (!parsed.isAtEnd() && style.parse(parsed.parser, items[0], true))
    return failure();
  while (items[0] && goesOn(element, parsed.parser))
    if (style.parse(parsed.parser, items.emplace_back(), false))
      return failure();
  parsed.setAttr(element,
                 ArrayAttr::get(parsed.parser.getContext(),
                                ArrayRef(items).drop_front(!items[0])));
  return success();
}

ParseResult parseAttribute(Parsed &parsed, const Element &element,
                           bool optional) {
  if (element.style.kind == Style::Kind::BareList)
    return parseBareList(parsed, element);
  Attribute attr;
  if (element.style.parse(parsed.parser, attr,
                          optional || element.getArity() == Arity::Optional))
    return failure();
  parsed.setAttr(element, attr);
  return success();
}

/// Reads a group's own elements if the text has the first of them.
ParseResult tryGroup(Parsed &parsed, const Element &group, bool &isPresent) {
  isPresent = false;
  if (!mayMatch(group.key, parsed.parser))
    return success();
  ArrayRef<Element> elements = group.firstToParse();
  SMLoc before = parsed.parser.getCurrentLocation();
  if (parseElement(parsed, elements.front(), true))
    return failure();
  isPresent = parsed.parser.getCurrentLocation() != before;
  if (isPresent)
    return parsed.parse(elements.drop_front());
  // A list without brackets reads nothing as an empty list.
  if (elements.front().kind == Kind::Attribute)
    parsed.slots[elements.front().slot].attr = {};
  return success();
}

ParseResult parseOIList(Parsed &parsed, const Element &list) {
  SmallVector<const Element *, 4> seen;
  for (size_t i = 0; i < list.children.size();) {
    const Element &clause = list.children[i];
    if (list.isTrailing && parsed.isAtEnd())
      break;
    SMLoc location = parsed.parser.getCurrentLocation();
    bool isPresent;
    if (tryGroup(parsed, clause, isPresent))
      return failure();
    if (isPresent && llvm::is_contained(seen, &clause))
      return parsed.parser.emitError(location)
             << "'" << clause.children.front().text << "' can appear only once";
    if (isPresent)
      seen.push_back(&clause);
    i = isPresent ? 0 : i + 1;
  }
  return success();
}

ParseResult parseStruct(Parsed &parsed, const Element &element, bool optional) {
  AsmParser &parser = parsed.parser;
  optional |= llvm::all_of(element.children, [](const Element &member) {
    return bool(member.field->defaultValue);
  });
  size_t count = 0;
  do {
    SMLoc location = parser.getCurrentLocation();
    auto member = llvm::find_if(element.children, [&](const Element &member) {
      return succeeded(parser.parseOptionalKeyword(member.field->name));
    });
    if (member == element.children.end()) {
      // A word here is most likely a misspelt name, unless one may follow.
      if (optional && count == 0 &&
          (!llvm::isAlpha(peekCharacter(parser)) || element.mayPrecedeWord))
        return success();
      auto names = llvm::map_range(element.children, [](const Element &member) {
        return StringRef(member.field->name);
      });
      return parser.emitError(location, "expected one of the parameters: ")
             << llvm::join(names, ", ");
    }
    if (parsed.slots[member->slot].attr)
      return parser.emitError(location)
             << "the parameter '" << member->field->name << "' is given twice";
    if (parser.parseEqual() || parseAttribute(parsed, *member, false))
      return failure();
  } while (++count < element.children.size() && goesOn(element, parser));
  return success();
}

ParseResult parseElement(Parsed &parsed, const Element &element,
                         bool optional) {
  AsmParser &parser = parsed.parser;
  switch (element.kind) {
  case Kind::Literal:
    return parseLiteral(parser, element, optional);
  case Kind::Space:
  case Kind::Newline:
    return success();
  case Kind::Attribute:
    return parseAttribute(parsed, element, optional);
  case Kind::Values:
    return parseValues(parsed, element, optional);
  case Kind::Types:
    return parseTypes(parsed, element, optional);
  case Kind::FunctionalType:
    return parseFunctionalType(parsed, element);
  case Kind::AttrDict:
    return parser.parseOptionalAttrDict(*parsed.attributes);
  case Kind::AttrDictWithKeyword:
    return parser.parseOptionalAttrDictWithKeyword(*parsed.attributes);
  case Kind::PropDict:
    return failure(succeeded(parser.parseOptionalLess()) &&
                   (parser.parseOptionalAttrDict(*parsed.attributes) ||
                    parser.parseGreater()));
  case Kind::Group: {
    bool isPresent;
    return failure(tryGroup(parsed, element, isPresent) ||
                   (!isPresent && parsed.parse(element.otherwise)));
  }
  case Kind::OIList:
    return parseOIList(parsed, element);
  case Kind::Struct:
    return parseStruct(parsed, element, optional);
  case Kind::Custom:
    return element.parseFn(parsed, element, optional);
  }
  llvm_unreachable("unknown kind of element");
}

} // namespace

const Punctuation *Punctuation::lookup(StringRef spelling) {
  for (const Punctuation &token : punctuations)
    if (token.spelling == spelling)
      return &token;
  return nullptr;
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
    if (parseElement(*this, element, false))
      return failure();
  }
  return success();
}

bool Parsed::isAtEnd() const {
  return opParser ? isAtEndOfOp(nextToken(parser))
                  : end && nextToken(parser) >= end;
}

void Parsed::setAttr(const Element &element, Attribute attr) {
  slots[element.slot].attr = attr;
  if (attr && attributes)
    attributes->append(element.field->attrName, attr);
}

} // namespace ext
