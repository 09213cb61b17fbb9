// The attributes and properties that the rest of a format leaves.
#include "core/assembly/format.h"

namespace ext {
namespace {

struct AttrDict : Form {
  AttrDict(StringRef name, bool hasKeyword = false)
      : Form(name), hasKeyword(hasKeyword) {}

  ParseResult parse(Parsed &parsed, const Element &element,
                    bool optional) const override {
    AsmParser &parser = parsed.parser;
    return hasKeyword
               ? parser.parseOptionalAttrDictWithKeyword(*parsed.attributes)
               : parser.parseOptionalAttrDict(*parsed.attributes);
  }
  void print(const Subject &subject, const Element &element) const override {
    NamedAttrList attrs = subject.getDictionary(element);
    if (attrs.empty())
      return;
    if (hasKeyword)
      subject.opPrinter->printOptionalAttrDictWithKeyword(attrs);
    else
      subject.opPrinter->printOptionalAttrDict(attrs);
  }
  bool printsNothing(const Subject &subject,
                     const Element &element) const override {
    return subject.getDictionary(element).empty();
  }

  const bool hasKeyword;
} attrDict("ATTR_DICT"), withKeyword("ATTR_DICT_WITH_KEYWORD", true);

struct PropDict : AttrDict {
  using AttrDict::AttrDict;

  void prepare(Format &format, Element &element) const override {
    format.hasPropDict = true;
  }
  ParseResult parse(Parsed &parsed, const Element &element,
                    bool optional) const override {
    AsmParser &parser = parsed.parser;
    return failure(succeeded(parser.parseOptionalLess()) &&
                   (parser.parseOptionalAttrDict(*parsed.attributes) ||
                    parser.parseGreater()));
  }
  void print(const Subject &subject, const Element &element) const override {
    if (NamedAttrList attrs = subject.getDictionary(element); !attrs.empty())
      *subject.printer << " <" << attrs.getDictionary(subject.op->getContext())
                       << ">";
  }
} propDict("PROP_DICT");

} // namespace

NamedAttrList Subject::getDictionary(const Element &element) const {
  NamedAttrList shown;
  auto add = [&](NamedAttribute attr) {
    auto isDefault = [&](const Field *field) {
      return field->attrName == attr.getName() &&
             field->goesWithoutSaying(attr.getValue());
    };
    if (!llvm::is_contained(format.elided, attr.getName()) &&
        llvm::none_of(format.definition->getFields(FieldKind::Attribute),
                      isDefault))
      shown.push_back(attr);
  };
  bool isPropDict = element.is(propDict);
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

} // namespace ext
