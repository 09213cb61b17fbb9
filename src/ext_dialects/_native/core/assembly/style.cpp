#include "core/assembly/style.h"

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
  if (optional &&
      !(peekCharacter(parser) == '"' && StringRef(style.starts).contains('"')))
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
  while (result && succeeded(parser.parseOptionalVerticalBar())) {
    Attribute flag;
    if (parseCase(style, parser, flag, false))
      return failure();
    result = IntegerAttr::get(style.type, bitsOf(result) | bitsOf(flag));
  }
  return success();
}

bool printCases(const Style &style, AsmPrinter &printer, Attribute attr) {
  for (auto &[keyword, value] : style.cases)
    if (value == attr) {
      printer.printKeywordOrString(keyword);
      return true;
    }
  auto number = dyn_cast<IntegerAttr>(attr);
  if (style.kind != Kind::Flags || !number || number.getType() != style.type)
    return false;
  APInt all = number.getValue(), left = all;
  SmallVector<StringRef> keywords;
  for (auto &[keyword, value] : style.cases)
    if (APInt bits = bitsOf(value);
        bits.isSubsetOf(all) && bits.intersects(left)) {
      keywords.push_back(keyword);
      left &= ~bits;
    }
  if (!left.isZero())
    return false;
  llvm::interleave(
      keywords, [&](StringRef text) { printer.printKeywordOrString(text); },
      [&] { printer << " | "; });
  return true;
}

/// Calls `visit` with a null dense array of the class for `elementType`.
template <typename Visit> auto withArrayClass(Type elementType, Visit visit) {
  unsigned width = elementType.getIntOrFloatBitWidth();
  if (isa<FloatType>(elementType))
    return width == 32 ? visit(DenseF32ArrayAttr())
                       : visit(DenseF64ArrayAttr());
  return width == 1    ? visit(DenseBoolArrayAttr())
         : width == 8  ? visit(DenseI8ArrayAttr())
         : width == 16 ? visit(DenseI16ArrayAttr())
         : width == 32 ? visit(DenseI32ArrayAttr())
                       : visit(DenseI64ArrayAttr());
}

ParseResult parseList(const Style &style, AsmParser &parser, Attribute &result,
                      bool optional) {
  SmallVector<Attribute> items;
  auto parseItem = [&] {
    return style.element->parse(parser, items.emplace_back(), false);
  };
  if (style.kind == Kind::List) {
    if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseItem))
      return failure();
  } else {
    Attribute first;
    if (style.element->parse(parser, first, true))
      return failure();
    if (first)
      items.push_back(first);
    while (first && succeeded(parser.parseOptionalComma()))
      if (parseItem())
        return failure();
  }
  result = ArrayAttr::get(parser.getContext(), items);
  return success();
}

bool printStripped(const Style &style, AsmPrinter &printer, Entity entity) {
  if (!style.stripped || !style.stripped->printFn ||
      ParametricDefinition::lookup(entity) != style.stripped)
    return false;
  style.stripped->printFn(printer, ParametricDefinition::getParameters(entity));
  return true;
}

} // namespace

ParseResult Style::parse(AsmParser &parser, Type &result, bool optional) const {
  if (stripped && peekCharacter(parser) == '<') {
    result = dyn_cast_if_present<Type>(stripped->parse(parser));
    return success(bool(result));
  }
  if (!optional)
    return parser.parseType(result);
  OptionalParseResult parsed = parser.parseOptionalType(result);
  return parsed.has_value() ? *parsed : ParseResult(success());
}

ParseResult Style::parse(AsmParser &parser, Attribute &result,
                         bool optional) const {
  if (kind == Kind::Keyword)
    return parseCase(*this, parser, result, optional);
  if (kind == Kind::Flags)
    return parseFlags(*this, parser, result, optional);
  char next = peekCharacter(parser);
  if (optional && !starts.empty() && !StringRef(starts).contains(next))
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
    result = withArrayClass(type, [&](auto array) {
      return decltype(array)::parse(parser, Type());
    });
    return success(bool(result));
  case Kind::List:
  case Kind::BareList:
    return parseList(*this, parser, result, optional);
  case Kind::Implied:
    result = UnitAttr::get(parser.getContext());
    return success();
  default:
    if (!stripped || next != '<')
      return parsePlain(parser, result, type, optional);
    result = dyn_cast_if_present<Attribute>(stripped->parse(parser));
    return success(bool(result));
  }
}

void Style::print(AsmPrinter &printer, Type value) const {
  if (!printStripped(*this, printer, value))
    printer.printType(value);
}

// An attribute that breaks its constraint falls through to the plain form.
void Style::print(AsmPrinter &printer, Attribute attr) const {
  switch (kind) {
  case Kind::Plain:
    if (printStripped(*this, printer, attr))
      return;
    break;
  case Kind::Typed:
    if (fits(attr))
      return printer.printAttributeWithoutType(attr);
    break;
  case Kind::Type:
    if (auto wrapped = dyn_cast<TypeAttr>(attr))
      return print(printer, wrapped.getValue());
    break;
  case Kind::Symbol:
    if (auto name = dyn_cast<StringAttr>(attr))
      return printer.printSymbolName(name);
    break;
  case Kind::Keyword:
  case Kind::Flags:
    if (printCases(*this, printer, attr))
      return;
    break;
  case Kind::DenseArray:
    if (withArrayClass(type, [&](auto array) {
          if ((array = dyn_cast<decltype(array)>(attr)))
            array.print(printer);
          return bool(array);
        }))
      return;
    break;
  case Kind::List:
  case Kind::BareList:
    if (auto array = dyn_cast<ArrayAttr>(attr)) {
      printer << (kind == Kind::List ? "[" : "");
      llvm::interleaveComma(array, printer, [&](Attribute item) {
        element->print(printer, item);
      });
      printer << (kind == Kind::List ? "]" : "");
      return;
    }
    break;
  case Kind::Implied:
    return;
  }
  printer.printAttribute(attr);
}

} // namespace ext
