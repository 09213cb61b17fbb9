#include "core/assembly/sketch.h"

#include "core/ir/numbers.h"
#include "core/ir/parametric.h"
#include "mlir/IR/BuiltinDialect.h"

namespace ext {

void Sketch::forbidEnd(function_ref<void()> print) {
  size_t position = text.size();
  print();
  if (text.size() != position)
    tests.push_back({position, nullptr, false});
}

bool Sketch::isWatched() const {
  return llvm::any_of(tests, [&](const Test &test) {
    return test.key &&
           (test.key->size() > 1 ||
            StringRef(text).drop_front(test.position).trim().empty());
  });
}

bool Sketch::isRead(StringRef following) const {
  llvm::SmallString<256> all{text, following};
  return llvm::all_of(tests, [&](const Test &test) {
    const char *here = all.c_str() + test.position;
    if (!test.key)
      return !isAtEndOfOp(nextToken(here));
    return test.key->empty() ||
           test.expected ==
               matches(*test.key, here,
                       test.expected ? nullptr : all.c_str() + text.size());
  });
}

static bool mayNameItself(Entity entity) {
  ParametricDefinition *definition = ParametricDefinition::lookup(entity);
  return definition && definition->aliasFn;
}

LogicalResult Sketch::printAlias(Type type) {
  sawAlias |= mayNameItself(type);
  if (!mayNameItself(type) || !usesAliases)
    return failure();
  stream << "!a";
  return success();
}

void Sketch::printType(Type type) {
  if (succeeded(printAlias(type)))
    return;
  sawAlias |= isa<TupleType>(type);
  if (!isa<BuiltinDialect>(type.getDialect()) ||
      (usesAliases && isa<TupleType>(type)))
    stream << "!a<>";
  else if (type.isSignlessInteger())
    stream << 'i' << type.getIntOrFloatBitWidth();
  else if (isa<TensorType, VectorType, BaseMemRefType>(type))
    stream << (isa<TensorType>(type)   ? "tensor"
               : isa<VectorType>(type) ? "vector"
                                       : "memref")
           << "<" ANY_TEXT ">";
  else
    stream << type;
}

LogicalResult Sketch::printAlias(Attribute attr) {
  bool canBeAlias =
      isa<AffineMapAttr, IntegerSetAttr, LocationAttr, DistinctAttr>(attr) ||
      mayNameItself(attr);
  sawAlias |= canBeAlias;
  if (!canBeAlias || !usesAliases)
    return failure();
  stream << "#a";
  return success();
}

void Sketch::printAttribute(Attribute attr) {
  printAttributeWithoutType(attr);
  if (auto typed = dyn_cast<TypedAttr>(attr);
      typed && !isa<NoneType>(typed.getType()) && !isa<BoolAttr>(attr)) {
    stream << " : ";
    printType(typed.getType());
  }
}

void Sketch::printAttributeWithoutType(Attribute attr) {
  if (succeeded(printAlias(attr)))
    return;
  if (auto wrapped = dyn_cast<TypeAttr>(attr))
    return printType(wrapped.getValue());
  // Starting MLIR's own printer takes longer than printing a whole op.
  if (auto real = dyn_cast<FloatAttr>(attr))
    return printFloat(real.getValue());
  if (auto integer = dyn_cast<IntegerAttr>(attr);
      integer && !isa<BoolAttr>(attr)) {
    stream << (signedValue(integer).isNegative() ? "-0" : "0");
    return;
  }
  StringRef brief = !isa<BuiltinDialect>(attr.getDialect()) ? "#a<>"
                    : isa<DenseElementsAttr>(attr) ? "dense<" ANY_TEXT ">"
                    : isa<DenseArrayAttr>(attr)    ? "array<" ANY_TEXT ">"
                    : isa<IntegerSetAttr>(attr)    ? "affine_set<" ANY_TEXT ">"
                    : isa<ArrayAttr>(attr)         ? "[" ANY_TEXT "]"
                    : isa<DictionaryAttr>(attr)    ? "{" ANY_TEXT "}"
                    : isa<StringAttr>(attr)        ? "\"\""
                                                   : "";
  if (brief.empty())
    attr.print(stream, /*elideType=*/true);
  stream << brief;
}

void Sketch::printKeywordOrString(StringRef keyword) {
  stream << (isKeyword(keyword) ? keyword : "\"\"");
}

} // namespace ext
