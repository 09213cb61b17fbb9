// `custom<Name>(...)`, which the user's functions parse and print.
#include "core/assembly/format.h"
#include "core/assembly/sketch.h"

namespace ext {
namespace {

struct Custom : Form {
  using Form::Form;

  ParseResult parse(Parsed &parsed, const Element &element,
                    bool optional) const override {
    return element.parseFn(parsed, element, optional);
  }
  void print(const Subject &subject, const Element &element) const override {
    element.printFn(subject, element);
  }
  bool saysAll(const Subject &subject, const Element &element,
               bool &isUnusual) const override {
    return true;
  }
  void sketch(const Subject &subject, const Element &element) const override {
    if (subject.sketch->isWatched())
      Form::sketch(subject, element);
    else
      subject.sketch->getStream() << " a";
  }
} custom("CUSTOM");

} // namespace

const Form &customForm = custom;

} // namespace ext
