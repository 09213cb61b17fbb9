// `functional-type(inputs, results)`.
#include "core/assembly/format.h"

namespace ext {
namespace {

struct FunctionalType : Form {
  using Form::Form;

  ParseResult parse(Parsed &parsed, const Element &element,
                    bool optional) const override {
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
               << "expected one type for " << side.field->label()
               << ", but got " << types.size();
      parsed.slots[side.slot].types = {unsigned(parsed.types.size()),
                                       unsigned(types.size())};
      llvm::append_range(parsed.types, types);
    }
    return success();
  }
  void print(const Subject &subject, const Element &element) const override {
    subject.separate(element);
    subject.printer->printFunctionalType(subject.getTypes(element.children[0]),
                                         subject.getTypes(element.children[1]));
  }
} functionalType("FUNCTIONAL_TYPE");

} // namespace
} // namespace ext
