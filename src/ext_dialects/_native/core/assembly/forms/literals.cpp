// Keywords, punctuation and whitespace.
#include "core/assembly/format.h"

namespace ext {
namespace {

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

struct Literal : Form {
  using Form::Form;

  void prepare(Format &format, Element &element) const override {
    element.spaced = (element.space ? " " : "") + element.text;
    element.punctuation = Punctuation::lookup(element.text);
  }
  ParseResult parse(Parsed &parsed, const Element &element,
                    bool optional) const override {
    AsmParser &parser = parsed.parser;
    const Punctuation *token = element.punctuation;
    if (!optional)
      return token ? (parser.*token->parse)()
                   : parser.parseKeyword(element.text);
    (void)(token ? (parser.*token->parseOptional)()
                 : parser.parseOptionalKeyword(element.text));
    return success();
  }
  void print(const Subject &subject, const Element &element) const override {
    subject.printer->getStream() << element.spaced;
  }
} literal("LITERAL");

struct Whitespace : Form {
  using Form::Form;

  ParseResult parse(Parsed &parsed, const Element &element,
                    bool optional) const override {
    return success();
  }
  void print(const Subject &subject, const Element &element) const override {
    if (element.text == "\n")
      subject.printer->printNewline();
    else
      subject.printer->getStream() << element.text;
  }
} whitespace("WHITESPACE");

} // namespace

const Form &literalForm = literal, &whitespaceForm = whitespace;

const Punctuation *Punctuation::lookup(StringRef spelling) {
  for (const Punctuation &token : punctuations)
    if (token.spelling == spelling)
      return &token;
  return nullptr;
}

} // namespace ext
