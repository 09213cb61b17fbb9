#include "core/assembly/style.h"

#include "core/ir/dialect.h"
#include "core/ir/numbers.h"
#include "mlir/IR/BuiltinDialect.h"

#include <charconv>

namespace ext {
namespace {

using Kind = Style::Kind;

ParseResult parsePlain(AsmParser &parser, Attribute &result, Type type,
                       bool optional) {
  if (!optional)
    return parser.parseAttribute(result, type);
  // MLIR's optional parser does not know these.
  const char *text = parser.getCurrentLocation().getPointer();
  for (StringRef start : {"array<", "strided<", "distinct["})
    if (std::strncmp(text, start.data(), start.size()) == 0)
      return parser.parseAttribute(result, type);
  OptionalParseResult parsed = parser.parseOptionalAttribute(result, type);
  return parsed.has_value() ? *parsed : ParseResult(success());
}

ParseResult parseCase(const Style &style, AsmParser &parser, Attribute &result,
                      bool optional) {
  for (auto &[keyword, attr] : style.cases)
    if (succeeded(parser.parseOptionalKeyword(keyword))) {
      result = attr;
      return success();
    }
  // A string may also be the name of the next op.
  if (optional && !style.start->admits(nextToken(parser)))
    return success();
  SMLoc location = parser.getCurrentLocation();
  std::string text;
  if (succeeded(parser.parseOptionalString(&text)))
    for (auto &[keyword, attr] : style.cases)
      if (keyword == text) {
        result = attr;
        return success();
      }
  return parser.emitError(location, "expected one of: ")
         << llvm::join(llvm::make_first_range(style.cases), ", ");
}

APInt bitsOf(Attribute attr) { return cast<IntegerAttr>(attr).getValue(); }

ParseResult parseFlags(const Style &style, AsmParser &parser, Attribute &result,
                       bool optional) {
  if (parseCase(style, parser, result, optional))
    return failure();
  while (result && succeeded(style.separator.find(',') == std::string::npos
                                 ? parser.parseOptionalVerticalBar()
                                 : parser.parseOptionalComma())) {
    Attribute flag;
    if (parseCase(style, parser, flag, false))
      return failure();
    result = IntegerAttr::get(style.type, bitsOf(result) | bitsOf(flag));
  }
  return success();
}

/// An enum, or if the style is `stripped` an attribute that holds one.
ParseResult parseEnum(const Style &style, AsmParser &parser, Attribute &result,
                      bool optional) {
  if (style.stripped && peekCharacter(parser) == '#')
    return parser.parseAttribute(result);
  SMLoc location = parser.getCurrentLocation();
  if ((style.kind == Kind::Flags ? parseFlags : parseCase)(style, parser,
                                                           result, optional))
    return failure();
  std::string error;
  if (style.stripped && result &&
      !(result =
            dyn_cast_if_present<Attribute>(style.stripped->get(result, error))))
    return parser.emitError(location, error);
  return success();
}

/// The keywords that make up `attr`; none if it cannot be written so.
SmallVector<StringRef, 4> findCases(const Style &style, Attribute attr) {
  if (style.stripped) {
    if (ParametricDefinition::lookup(attr) != style.stripped ||
        printsVersion(style.stripped->dialect) ||
        ParametricDefinition::getParameters(attr).size() != 1)
      return {};
    attr = ParametricDefinition::getParameters(attr).front();
  }
  auto cases = ArrayRef(style.cases).take_front(style.numPrinted);
  for (auto &[keyword, value] : cases)
    if (value == attr)
      return {keyword};
  auto number = dyn_cast<IntegerAttr>(attr);
  if (style.kind != Kind::Flags || !number || number.getType() != style.type)
    return {};
  APInt all = number.getValue(), left = all;
  SmallVector<StringRef, 4> keywords;
  for (auto &[keyword, value] : cases)
    if (APInt bits = bitsOf(value);
        bits.isSubsetOf(all) && bits.intersects(left)) {
      keywords.push_back(keyword);
      left &= ~bits;
    }
  if (!left.isZero())
    keywords.clear();
  return keywords;
}

/// Calls `visit` with a null dense array of the class for an integer type.
template <typename Visit> auto withArrayClass(Type elementType, Visit visit) {
  unsigned width = elementType.getIntOrFloatBitWidth();
  return width == 1    ? visit(DenseBoolArrayAttr())
         : width == 8  ? visit(DenseI8ArrayAttr())
         : width == 16 ? visit(DenseI16ArrayAttr())
         : width == 32 ? visit(DenseI32ArrayAttr())
                       : visit(DenseI64ArrayAttr());
}

/// Also reads `INF`, `-INF` and `nan`, which saved IR may have.
ParseResult parseElement(AsmParser &parser, APFloat &result) {
  const llvm::fltSemantics &semantics = result.getSemantics();
  const char *text = nextToken(parser);
  bool isNegative = *text == '-';
  if (!llvm::isAlpha(text[isNegative]))
    return parser.parseFloat(semantics, result);
  (void)parser.parseOptionalMinus();
  bool isNaN = succeeded(parser.parseOptionalKeyword("nan"));
  result = isNaN ? APFloat::getNaN(semantics, isNegative)
                 : APFloat::getInf(semantics, isNegative);
  return isNaN ? ParseResult(success()) : parser.parseKeyword("INF");
}

/// MLIR's own way to write these without their type keeps only 7 digits.
Attribute parseFloats(AsmParser &parser, FloatType type) {
  SmallVector<char, 64> bytes;
  size_t size = type.getWidth() / 8;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        APFloat number(type.getFloatSemantics());
        ParseResult parsed = parseElement(parser, number);
        bytes.resize(bytes.size() + size);
        llvm::StoreIntToMemory(number.bitcastToAPInt(),
                               reinterpret_cast<uint8_t *>(bytes.end() - size),
                               size);
        return parsed;
      }))
    return {};
  return DenseArrayAttr::get(type, bytes.size() / size, bytes);
}

/// With 7 digits if that is exact, as MLIR does, which takes it far longer.
template <typename Number>
void printNumber(AsmPrinter &printer, Number number) {
  for (int digits : {7, std::numeric_limits<Number>::max_digits10}) {
    char text[32];
    char *end = std::to_chars(text, std::end(text), number,
                              std::chars_format::scientific, digits - 1)
                    .ptr;
    double read = NAN;
#ifdef __cpp_lib_to_chars
    std::from_chars(text, end, read);
#else
    // Apple's library has that only for integers.
    llvm::to_float(StringRef(text, end - text), read);
#endif
    if (std::isfinite(number) && Number(read) == number) {
      printer.getStream() << StringRef(text, end - text);
      return;
    }
  }
  printer.printFloat(APFloat(number));
}

template <typename Array> void printFloats(AsmPrinter &printer, Array array) {
  printer << '[';
  llvm::interleaveComma(array.asArrayRef(), printer,
                        [&](auto each) { printNumber(printer, each); });
  printer << ']';
}

ParseResult parseList(const Style &style, AsmParser &parser,
                      Attribute &result) {
  SmallVector<Attribute> items;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return style.element->parse(parser, items.emplace_back(), false);
      }))
    return failure();
  result = ArrayAttr::get(parser.getContext(), items);
  return success();
}

bool canStrip(const Style &style, Entity entity) {
  if (style.foreign)
    return !style.foreign->strip(entity).empty();
  return style.stripped && style.stripped->canStripFn &&
         !printsVersion(style.stripped->dialect) &&
         ParametricDefinition::lookup(entity) == style.stripped &&
         style.stripped->canStripFn(
             ParametricDefinition::getParameters(entity));
}

bool printStripped(const Style &style, AsmPrinter &printer, Entity entity) {
  if (!canStrip(style, entity))
    return false;
  if ((style.foreign || style.stripped->aliasFn) &&
      succeeded(isa<Type>(entity)
                    ? printer.printAlias(cast<Type>(entity))
                    : printer.printAlias(cast<Attribute>(entity))))
    return true;
  if (style.foreign) {
    printer.getStream() << style.foreign->strip(entity);
    return true;
  }
  return style.stripped->printFn(printer,
                                 ParametricDefinition::getParameters(entity),
                                 /*withName=*/false);
}

/// Nothing unless the text is that of a member with no name.
std::optional<Entity> parseStripped(const Style &style, AsmParser &parser) {
  if (!(style.stripped || style.foreign) || peekCharacter(parser) != '<')
    return std::nullopt;
  return style.foreign ? style.foreign->parse(parser)
                       : style.stripped->parse(parser);
}

} // namespace

ParseResult Style::parse(AsmParser &parser, Type &result, bool optional) const {
  if (std::optional<Entity> entity = parseStripped(*this, parser))
    return success(bool(result = dyn_cast_if_present<Type>(*entity)));
  if (!optional)
    return parser.parseType(result);
  OptionalParseResult parsed = parser.parseOptionalType(result);
  return parsed.has_value() ? *parsed : ParseResult(success());
}

ParseResult Style::parse(AsmParser &parser, Attribute &result,
                         bool optional) const {
  if (kind == Kind::Keyword || kind == Kind::Flags)
    return parseEnum(*this, parser, result, optional);
  char next = peekCharacter(parser);
  if (optional && start && kind != Kind::Implied &&
      !start->admits(nextToken(parser)))
    return success();

  switch (kind) {
  case Kind::Type: {
    Type parsed;
    if (parse(parser, parsed, optional))
      return failure();
    result = parsed ? TypeAttr::get(parsed) : Attribute();
    return success();
  }
  case Kind::Symbol: {
    StringAttr name;
    ParseResult parsed = parser.parseSymbolName(name);
    result = name;
    return parsed;
  }
  case Kind::DenseArray:
    if (next != '[')
      return parser.parseAttribute(result);
    if (auto floatType = dyn_cast<FloatType>(type))
      result = parseFloats(parser, floatType);
    else
      result = withArrayClass(type, [&](auto array) {
        return decltype(array)::parse(parser, Type());
      });
    return success(bool(result));
  case Kind::List:
    return parseList(*this, parser, result);
  case Kind::Implied:
    result = UnitAttr::get(parser.getContext());
    return success();
  default:
    if (kind == Kind::Plain && isParameter && isQuotedParameter(parser))
      return parseParameter(parser, result);
    if (std::optional<Entity> entity = parseStripped(*this, parser))
      return success(bool(result = dyn_cast_if_present<Attribute>(*entity)));
    const char *text = nextToken(parser);
    return failure(
        parsePlain(parser, result, type, optional) ||
        (isExact && result && checkExact(label, parser, text, result)));
  }
}

void Style::print(AsmPrinter &printer, Type value) const {
  if (!printStripped(*this, printer, value))
    printer.printType(value);
}

bool Style::fits(Attribute attr) const {
  switch (kind) {
  case Kind::Plain:
    // It would be quoted, and so begin in another way.
    return !isParameter || isa<IntegerSetAttr>(attr) || !holdsIntegerSet(attr);
  case Kind::Typed:
    return isa<TypedAttr>(attr) && cast<TypedAttr>(attr).getType() == type;
  case Kind::Type:
    return isa<TypeAttr>(attr);
  case Kind::Symbol: {
    auto name = dyn_cast<StringAttr>(attr);
    return name && !name.empty() && isa<NoneType>(name.getType());
  }
  case Kind::Keyword:
  case Kind::Flags:
    return !findCases(*this, attr).empty();
  case Kind::DenseArray:
    return isa<DenseArrayAttr>(attr) &&
           cast<DenseArrayAttr>(attr).getElementType() == type;
  case Kind::List:
  case Kind::BareList:
    return isa<ArrayAttr>(attr) &&
           llvm::all_of(cast<ArrayAttr>(attr),
                        [&](Attribute item) { return element->fits(item); });
  case Kind::Implied:
    return isa<UnitAttr>(attr);
  }
  llvm_unreachable("unknown kind of style");
}

bool Style::takesColon(Attribute attr) const {
  if (kind == Kind::BareList) {
    ArrayRef<Attribute> items = cast<ArrayAttr>(attr).getValue();
    return !items.empty() && element->takesColon(items.back());
  }
  if (kind != Kind::Plain && kind != Kind::Typed)
    return false;
  if (isa<BuiltinDialect>(attr.getDialect()) && !isa<OpaqueAttr>(attr))
    return kind == Kind::Plain && isa<StringAttr>(attr);
  return !canStrip(*this, attr);
}

void Style::print(AsmPrinter &printer, Attribute attr) const {
  switch (kind) {
  case Kind::Plain:
    if (printStripped(*this, printer, attr))
      return;
    return isParameter ? printParameter(printer, attr)
                       : printer.printAttribute(attr);
  case Kind::Typed:
    return printer.printAttributeWithoutType(attr);
  case Kind::Type:
    return print(printer, cast<TypeAttr>(attr).getValue());
  case Kind::Symbol:
    return printer.printSymbolName(cast<StringAttr>(attr));
  case Kind::Keyword:
  case Kind::Flags:
    return llvm::interleave(
        findCases(*this, attr),
        [&](StringRef text) { printer.printKeywordOrString(text); },
        [&] { printer << StringRef(separator); });
  case Kind::DenseArray:
    if (auto floats = dyn_cast<DenseF32ArrayAttr>(attr))
      return printFloats(printer, floats);
    if (auto floats = dyn_cast<DenseF64ArrayAttr>(attr))
      return printFloats(printer, floats);
    return withArrayClass(
        type, [&](auto array) { cast<decltype(array)>(attr).print(printer); });
  case Kind::List:
  case Kind::BareList:
    printer << (kind == Kind::List ? "[" : "");
    llvm::interleaveComma(cast<ArrayAttr>(attr), printer, [&](Attribute item) {
      element->print(printer, item);
    });
    printer << (kind == Kind::List ? "]" : "");
    return;
  case Kind::Implied:
    return;
  }
}

} // namespace ext
