// An attribute of an op, or a parameter of a type or an attribute.
#include "core/assembly/format.h"

namespace ext {
namespace {

ParseResult parseBareList(Parsed &parsed, const Element &element) {
  const Style &style = *element.style.element;
  SmallVector<Attribute> items(1);
  if (!parsed.isAtEnd() && style.parse(parsed.parser, items[0], true))
    return failure();
  while (items[0] && parsed.goesOn(element))
    if (style.parse(parsed.parser, items.emplace_back(), false))
      return failure();
  parsed.setAttr(element,
                 ArrayAttr::get(parsed.parser.getContext(),
                                ArrayRef(items).drop_front(!items[0])));
  return success();
}

struct AttributeForm : Form {
  using Form::Form;

  void prepare(Format &format, Element &element) const override {
    format.elided.push_back(element.field->attrName);
    format.mayOmit = true;
  }
  ParseResult parse(Parsed &parsed, const Element &element,
                    bool optional) const override {
    if (element.style.kind == Style::Kind::BareList)
      return parseBareList(parsed, element);
    Attribute attr;
    if (element.style.parse(parsed.parser, attr,
                            optional || element.getArity() == Arity::Optional))
      return failure();
    parsed.setAttr(element, attr);
    return success();
  }
  void print(const Subject &subject, const Element &element) const override {
    if (Attribute attr = subject.getAttr(element)) {
      subject.separate(element);
      element.style.print(*subject.printer, attr);
    }
  }
  bool isPresent(const Subject &subject,
                 const Element &element) const override {
    Attribute attr = subject.getAttr(element);
    return attr && !element.field->goesWithoutSaying(attr);
  }
  bool printsNothing(const Subject &subject,
                     const Element &element) const override {
    Attribute attr = subject.getAttr(element);
    auto list = dyn_cast_if_present<ArrayAttr>(attr);
    return !attr || (element.style.kind == Style::Kind::BareList && list &&
                     list.empty());
  }
  bool saysAll(const Subject &subject, const Element &element,
               bool &isUnusual) const override {
    Attribute attr = subject.getAttr(element);
    if (!attr)
      return element.field->arity == Arity::Optional &&
             element.style.kind != Style::Kind::Implied;
    if (!element.style.fits(attr))
      return false;
    isUnusual |= element.style.takesColon(attr);
    return true;
  }
} attribute("ATTRIBUTE");

} // namespace

const Form &attributeForm = attribute;

} // namespace ext
