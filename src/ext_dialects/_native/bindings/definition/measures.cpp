// The tests behind `ext_dialects.definition.measures`.
#include "bindings/definition/constraints.h"
#include "mlir-c/Dialect/Quant.h"

namespace ext {
namespace {

EXT_ENUM(Measure, Rank, NumElements, Dimensions, Width, Number)

using Test = function_ref<bool(int64_t)>;

Type typeOf(Entity entity) {
  if (auto type = dyn_cast<Type>(entity))
    return type;
  auto typed = dyn_cast<TypedAttr>(cast<Attribute>(entity));
  return typed ? typed.getType() : Type();
}

bool numberPasses(Attribute attr, Test test) {
  if (auto integer = dyn_cast<IntegerAttr>(attr)) {
    APInt value = integer.getValue();
    bool isUnsigned = integer.getType().isUnsignedInteger();
    // One that is too large is beyond every limit on its side.
    return test(isUnsigned ? value.getLimitedValue(INT64_MAX)
                           : value.trySExtValue().value_or(
                                 value.isNegative() ? INT64_MIN : INT64_MAX));
  }
  auto all = [&](auto array) {
    return array && llvm::all_of(array.asArrayRef(), test);
  };
  return all(dyn_cast<DenseI64ArrayAttr>(attr)) ||
         all(dyn_cast<DenseI32ArrayAttr>(attr)) ||
         all(dyn_cast<DenseI16ArrayAttr>(attr)) ||
         all(dyn_cast<DenseI8ArrayAttr>(attr));
}

/// False if `entity` has no such measure.
bool passes(Entity entity, Measure measure, Test test) {
  auto attr = dyn_cast<Attribute>(entity);
  if (measure == Measure::Number)
    return attr && numberPasses(attr, test);
  if (attr && measure == Measure::NumElements) {
    if (auto array = dyn_cast<ArrayAttr>(attr))
      return test(array.size());
    if (auto array = dyn_cast<DenseArrayAttr>(attr))
      return test(array.getSize());
  }
  Type type = typeOf(entity);
  if (!type)
    return false;
  if (measure == Measure::Width)
    return type.isIntOrFloat()
               ? test(type.getIntOrFloatBitWidth())
               : mlirTypeIsAQuantizedType(wrap(type)) &&
                     test(mlirQuantizedTypeGetStorageTypeIntegralWidth(
                         wrap(type)));
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped || !shaped.hasRank())
    return false;
  ArrayRef<int64_t> shape = shaped.getShape();
  if (measure == Measure::Rank)
    return test(shape.size());
  if (measure == Measure::Dimensions)
    return llvm::all_of(shape, test);
  uint64_t count = 1;
  for (int64_t size : shape)
    count = llvm::SaturatingMultiply<uint64_t>(count, size);
  return ShapedType::isStaticShape(shape) &&
         test(std::min<uint64_t>(count, INT64_MAX));
}

ConstraintHandle measured(Measure measure, std::vector<int64_t> among,
                          int64_t low, int64_t high,
                          std::optional<int64_t> other, std::string summary) {
  return makeCondition(summary, [=](Entity entity) {
    return passes(entity, measure, [&](int64_t value) {
      return low <= value && value <= high && value != other &&
             (among.empty() || llvm::is_contained(among, value));
    });
  });
}

ConstraintHandle scalable(std::string summary) {
  return makeCondition(summary, [](Entity entity) {
    auto vector = dyn_cast_if_present<VectorType>(dyn_cast<Type>(entity));
    return vector && vector.isScalable();
  });
}

ConstraintHandle negated(ConstraintHandle &inner, std::string summary) {
  return makeCondition(
      summary,
      [constraint = inner.constraint](Entity entity) {
        Solutions solutions;
        return !constraint->check(entity, solutions);
      },
      inner.constraint->callsPython);
}

/// `name` has no sigil.
ConstraintHandle named(bool isType, std::string name, std::string summary) {
  return makeCondition(summary, [isType, name](Entity entity) {
    auto begins = [&](StringRef dialect, StringRef text) {
      auto [wanted, mnemonic] = StringRef(name).split('.');
      return dialect == wanted && text.consume_front(mnemonic) &&
             (text.empty() || StringRef("< ").contains(text.front()));
    };
    if (isa<Type>(entity) != isType)
      return false;
    if (auto type = dyn_cast<Type>(entity)) {
      auto opaque = dyn_cast<OpaqueType>(type);
      return opaque ? begins(opaque.getDialectNamespace(), opaque.getTypeData())
                    : type.getAbstractType().getName() == name;
    }
    auto attr = cast<Attribute>(entity);
    auto opaque = dyn_cast<OpaqueAttr>(attr);
    return opaque ? begins(opaque.getDialectNamespace(), opaque.getAttrData())
                  : attr.getAbstractAttribute().getName() == name;
  });
}

Exports exports("conditions", [](nb::module_ &m) {
  bindEnum<Measure>(m, "Measure");
  m.def("measured", measured, "measure"_a, "among"_a, "low"_a, "high"_a,
        "other"_a.none(), "summary"_a);
  m.def("scalable", scalable);
  m.def("negated", negated);
  m.def("named", named);
});

} // namespace
} // namespace ext
