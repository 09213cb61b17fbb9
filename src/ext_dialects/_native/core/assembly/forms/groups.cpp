// Optional groups, and `oilist`, whose groups may come in any order.
#include "core/assembly/format.h"
#include "core/assembly/sketch.h"

namespace ext {
namespace {

/// The children of a group, from the one that the parser knows it by.
ArrayRef<Element> firstToParse(const Element &group) {
  return ArrayRef(group.children).drop_while([](const Element &child) {
    return child.is(whitespaceForm);
  });
}

bool beginsWithNothing(const Subject &subject, const Element &group) {
  const Element &first = firstToParse(group).front();
  return first.form->printsNothing(subject, first);
}

bool isTaken(const Subject &subject, const Element &group) {
  return subject.anyPresent(group.anchors) ||
         (subject.writesDefaults && !beginsWithNothing(subject, group));
}

/// Reads a group's own elements if the text has the first of them.
ParseResult tryGroup(Parsed &parsed, const Element &group, bool &isPresent) {
  isPresent = false;
  if (!parsed.mayMatch(group.key))
    return success();
  ArrayRef<Element> elements = firstToParse(group);
  SMLoc before = parsed.parser.getCurrentLocation();
  if (elements.front().form->parse(parsed, elements.front(), true))
    return failure();
  isPresent = parsed.parser.getCurrentLocation() != before;
  if (isPresent)
    return parsed.parse(elements.drop_front());
  // A list without brackets reads nothing as an empty list.
  if (elements.front().is(attributeForm))
    parsed.setAttr(elements.front(), {});
  return success();
}

struct Group : Form {
  using Form::Form;

  void prepare(Format &format, Element &element) const override {
    format.mayOmit = true;
  }
  ParseResult parse(Parsed &parsed, const Element &element,
                    bool optional) const override {
    bool isPresent;
    return failure(tryGroup(parsed, element, isPresent) ||
                   (!isPresent && parsed.parse(element.otherwise)));
  }
  void print(const Subject &subject, const Element &element) const override {
    subject.print(isTaken(subject, element) ? element.children
                                            : element.otherwise);
  }
  bool saysAll(const Subject &subject, const Element &element,
               bool &isUnusual) const override {
    bool taken = isTaken(subject, element);
    return !subject.anyPresent(taken ? element.otherwise : element.children) &&
           subject.saysAll(taken ? element.children : element.otherwise,
                           isUnusual) &&
           !(taken && beginsWithNothing(subject, element));
  }
  void sketch(const Subject &subject, const Element &element) const override {
    if (isTaken(subject, element))
      subject.sketch->require(element.key);
    else
      subject.sketch->forbid(element.key);
    print(subject, element);
  }
} group("GROUP");

struct OIList : Form {
  using Form::Form;

  ParseResult parse(Parsed &parsed, const Element &list,
                    bool optional) const override {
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
               << "'" << clause.children.front().text
               << "' can appear only once";
      if (isPresent)
        seen.push_back(&clause);
      i = isPresent ? 0 : i + 1;
    }
    return success();
  }
  void print(const Subject &subject, const Element &element) const override {
    subject.print(element.children);
  }
  void sketch(const Subject &subject, const Element &element) const override {
    // The parser tries the clauses from the first again after each.
    for (const Element &clause : element.children) {
      if (!isTaken(subject, clause))
        continue;
      for (const Element &earlier : ArrayRef(element.children.data(), &clause))
        subject.sketch->forbid(earlier.key);
      subject.print(clause);
    }
    for (const Element &clause : element.children)
      subject.sketch->forbid(clause.key);
  }
} oilist("OILIST");

} // namespace
} // namespace ext
