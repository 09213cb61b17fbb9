// Whether an op, a type or an attribute can be printed with its format. If its
// text would not be read back as the same thing, it prints in generic form.
#include "core/assembly/format.h"
#include "core/assembly/sketch.h"
#include "core/runtime/outside_uses.h"

namespace ext {
namespace {

/// Whether the parser would infer the types that the op has. A constraint may
/// allow an encoding that it does not build, and a trait may let types differ.
bool hasInferredTypes(const Format &format, Operation *op) {
  auto typesOf = [&](const Field &field) {
    return format.definition->getTypes(op, field);
  };
  auto fields = llvm::zip(format.fields, format.typeSources);
  Solutions solutions;
  for (auto [field, source] : fields) {
    const Constraint &constraint = *field.constraint;
    if (!format.checksInference || !constraint.hasVariables ||
        source.origin != TypeOrigin::Written)
      continue;
    if (field.kind != FieldKind::Attribute)
      for (Type type : typesOf(field))
        constraint.check(type, solutions);
    else if (Attribute attr =
                 format.definition->getAttr(OpInputs::of(op), field))
      constraint.check(toEntity(attr), solutions);
  }
  for (auto [field, source] : fields) {
    if (source.copy &&
        typesOf(field) != TypeRange(source.copy.of([&](unsigned index) {
          return typesOf(format.fields[index]);
        })))
      return false;
    if (source.model && typesOf(*source.model).empty() &&
        !typesOf(field).empty())
      return false;
    if (!source.model &&
        !(source.origin == TypeOrigin::Constraint && format.checksInference))
      continue;
    for (Type type : typesOf(field))
      if (type != (source.model ? typesOf(*source.model).front()
                                : field.constraint->buildType(op->getContext(),
                                                              solutions)))
        return false;
  }
  return true;
}

/// The ways in which the name of the next op may begin the next line. The
/// parser tells anything else that can come there from the op's own text.
SmallVector<StringRef, 2> namesAfter(Operation *op) {
  Operation *next = op->getBlock() ? op->getNextNode() : nullptr;
  if (!next || next->getNumResults() != 0)
    return {};
  StringRef name = next->getName().getStringRef();
  StringRef stripped = next->getName().stripDialect();
  return {name, stripped.empty() ? name : stripped};
}

bool isReadBack(const Subject &subject, function_ref<bool(Sketch &)> isRead) {
  for (bool usesAliases : {false, true}) {
    Sketch sketch(usesAliases);
    Subject trial = subject;
    trial.printer = trial.sketch = &sketch;
    trial.opPrinter = subject.op ? &sketch : nullptr;
    trial.print(subject.format.elements);
    if (!isRead(sketch))
      return false;
    if (!sketch.hasAliases())
      break;
  }
  return true;
}

} // namespace

bool canPrintOp(const Subject &subject) {
  const Format &format = subject.format;
  bool isUnusual = format.isAmbiguous;
  // Printing skips the verifier on request, so this assumes nothing.
  if ((format.canCallPython && !format.canCallPython()) ||
      !format.definition->explainLayout(subject.op).empty() ||
      hasLostOperand(subject.op) ||
      (format.infersTypes && !hasInferredTypes(format, subject.op)) ||
      (format.mayOmit && !subject.saysAll(format.elements, isUnusual)))
    return false;
  SmallVector<StringRef, 2> confusing;
  for (const Start &start : format.endStarts)
    for (StringRef name : namesAfter(subject.op))
      if (start.admits(name.data()))
        confusing.push_back(name);
  return (!isUnusual && confusing.empty()) ||
         isReadBack(subject, [&](Sketch &sketch) {
           return sketch.isRead("\n}") &&
                  llvm::all_of(confusing, [&](StringRef name) {
                    return sketch.isRead(("\n" + name).str());
                  });
         });
}

bool canPrintParameters(const Subject &subject, StringRef mnemonic) {
  const Format &format = subject.format;
  bool isUnusual = format.isAmbiguous || subject.writesDefaults;
  if (subject.parameters.size() != format.fields.size() ||
      !subject.saysAll(format.elements, isUnusual))
    return false;
  return !isUnusual || isReadBack(subject, [&](Sketch &sketch) {
    return sketch.isRead("") && isDelimited(mnemonic, sketch.getText());
  });
}

} // namespace ext
