// `struct(...)`: parameters with their names, in any order.
#include "core/assembly/format.h"
#include "core/assembly/sketch.h"

namespace ext {
namespace {

auto presentMembers(const Subject &subject, const Element &element) {
  return llvm::make_filter_range(element.children, [&](const Element &member) {
    return subject.anyPresent(member);
  });
}

struct Struct : Form {
  using Form::Form;

  ParseResult parse(Parsed &parsed, const Element &element,
                    bool optional) const override {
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
        auto names =
            llvm::map_range(element.children, [](const Element &member) {
              return StringRef(member.field->name);
            });
        return parser.emitError(location, "expected one of the parameters: ")
               << llvm::join(names, ", ");
      }
      if (parsed.getAttr(member->slot))
        return parser.emitError(location)
               << "the parameter '" << member->field->name
               << "' is given twice";
      if (parser.parseEqual() || attributeForm.parse(parsed, *member, false))
        return failure();
      if (!parsed.getAttr(member->slot))
        return parser.emitError(parser.getCurrentLocation())
               << "expected a value for the parameter '" << member->field->name
               << "'";
    } while (++count < element.children.size() && parsed.goesOn(element));
    return success();
  }
  void print(const Subject &subject, const Element &element) const override {
    size_t count = 0;
    for (const Element &member : presentMembers(subject, element)) {
      subject.separate(element, count++);
      subject.printer->getStream() << member.field->name << " = ";
      member.style.print(*subject.printer, subject.getAttr(member));
    }
  }
  bool printsNothing(const Subject &subject,
                     const Element &element) const override {
    return !subject.anyPresent(element.children);
  }
  void sketch(const Subject &subject, const Element &element) const override {
    if (printsNothing(subject, element))
      return subject.sketch->forbid(element.key);
    print(subject, element);
    auto members = presentMembers(subject, element);
    subject.forbidTails(*llvm::reverse(members).begin());
    if (llvm::range_size(members) != element.children.size())
      subject.sketch->forbid(element.more);
  }
} structure("STRUCT");

} // namespace
} // namespace ext
