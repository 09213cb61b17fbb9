#include "core/assembly/raw_text.h"

#include "core/assembly/format.h"
#include "core/ir/dialect.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/DialectImplementation.h"

namespace ext {
namespace {

/// Reads any token but one that begins a type or attribute of a dialect.
ParseResult skipToken(AsmParser &parser) {
  const char *text = nextToken(parser);
  StringRef keyword;
  std::string string;
  StringAttr symbol;
  APInt integer;
  double real;
  if (llvm::isDigit(*text))
    return failure(!parser.parseOptionalInteger(integer).has_value() &&
                   parser.parseFloat(real));
  if (const Punctuation *token = Punctuation::lookup(tokenAt(text)))
    return (parser.*token->parse)();
  if (succeeded(parser.parseOptionalKeyword(&keyword)) ||
      succeeded(parser.parseOptionalString(&string)) ||
      succeeded(parser.parseOptionalSymbolName(symbol)))
    return success();
  return parser.emitError(parser.getCurrentLocation(), "unexpected token");
}

bool hasAlias(const char *text, const char *end) {
  for (; text < end; ++text)
    if (*text == '"')
      text = skipString(text) - 1;
    else if (*text == '#' || *text == '!')
      if (const char *past = skipName(text + 1, "$_-");
          past != text + 1 && *past != '.' && *past != '<')
        return true;
  return false;
}

bool hasResource(const std::string &text) {
  for (const char *at = text.c_str(); *at; ++at)
    if (*at == '"')
      at = skipString(at) - 1;
    else if (StringRef(at, text.c_str() + text.size() - at)
                 .starts_with("dense_resource<"))
      return true;
  return false;
}

/// The text from the next token to `end`. Aliases are written out, since no
/// printer would define them again. Unless it `advances`, the parser may stay
/// where it is.
FailureOr<std::string> readText(AsmParser &parser, const char *end,
                                bool advances) {
  const char *copied = std::min(nextToken(parser), end);
  std::string text;
  if (advances || hasAlias(copied, end))
    for (const char *token; (token = nextToken(parser)) < end;) {
      if (*token != '#' && *token != '!') {
        if (skipToken(parser))
          return failure();
        continue;
      }
      Attribute attr;
      if (parser.parseAttribute(attr))
        return failure();
      text.append(copied, token).append(toString(toEntity(attr)));
      StringRef read(token, std::min(nextToken(parser), end) - token);
      copied = read.rtrim().end();
    }
  if (!hasResource(text.append(copied, end)))
    return text;
  parser.emitError(parser.getNameLoc(),
                   "a dense_resource cannot be kept as text, since its data "
                   "would not be written; declare the parameters");
  return failure();
}

FailureOr<std::string> readBrackets(AsmParser &parser) {
  if (const char *end = skipBrackets(nextToken(parser)))
    return readText(parser, end, /*advances=*/true);
  parser.emitError(parser.getCurrentLocation(), "unbalanced '<'");
  return failure();
}

/// `text` ends in a NUL.
bool isInAngleBrackets(StringRef text) {
  return text.starts_with("<") && skipBrackets(text.data()) == text.end();
}

StringRef bodyOf(ArrayRef<Attribute> parameters) {
  auto body = dyn_cast<StringAttr>(parameters.front());
  return body ? body.getValue() : "?";
}

} // namespace

void keepAsText(ParametricDefinition &definition) {
  definition.readsToEnd = true;
  definition.parseFn = [](AsmParser &parser, const char *end,
                          SmallVectorImpl<Attribute> &parameters) {
    bool isApart =
        end && nextToken(parser) < end && llvm::isSpace(nextToken(parser)[-1]);
    auto text = end ? readText(parser, end, false) : readBrackets(parser);
    if (succeeded(text))
      parameters.push_back(
          StringAttr::get(parser.getContext(), (isApart ? " " : "") + *text));
    return ParseResult(success(succeeded(text)));
  };
  definition.canStripFn = [](ArrayRef<Attribute> parameters) {
    return isInAngleBrackets(bodyOf(parameters));
  };
  definition.printFn = [mnemonic = StringRef(definition.mnemonic)](
                           AsmPrinter &printer, ArrayRef<Attribute> parameters,
                           bool withName) {
    StringRef body = bodyOf(parameters);
    if (!body.empty() &&
        (skipName(body.data(), "$._") != body.data() ||
         hasAlias(body.begin(), body.end()) || !isDelimited(mnemonic, body)))
      return false;
    printer.getStream() << (withName ? mnemonic : "") << body;
    return true;
  };
}

void keepUnknownAsText(PythonDialect &dialect) {
  dialect.parseUnknownFn =
      [name = StringAttr::get(dialect.getContext(), dialect.getNamespace())](
          DialectAsmParser &parser, bool isType, Type type) -> Entity {
    StringRef all = parser.getFullSymbolSpec();
    const char *rest = std::min(nextToken(parser), all.end());
    FailureOr<std::string> text = readText(parser, all.end(), false);
    if (failed(text))
      return {};
    text->insert(text->begin(), all.begin(), rest);
    if (isType)
      return Type(OpaqueType::get(name, *text));
    return Attribute(OpaqueAttr::get(
        name, *text, type ? type : NoneType::get(name.getContext())));
  };
}

Entity NameStripper::parse(AsmParser &parser) {
  SMLoc location = parser.getCurrentLocation();
  FailureOr<std::string> body = readBrackets(parser);
  if (failed(body))
    return {};
  auto text = StringAttr::get(parser.getContext(), name + *body);
  Entity entity = parsed.get(text, [&] {
    Attribute attr = parseAttribute(text, text.getContext());
    return attr ? toEntity(attr) : Entity();
  });
  if (!entity)
    parser.emitError(location, "cannot read ") << text.getValue();
  return entity;
}

StringRef NameStripper::strip(Entity entity) {
  StringAttr text = printed.get(entity, [&] {
    std::string all = toString(entity);
    StringRef body(all);
    return StringAttr::get(
        toAttribute(entity).getContext(),
        body.consume_front(name) && isInAngleBrackets(body) ? body : "");
  });
  return text ? text.getValue() : "";
}

} // namespace ext
