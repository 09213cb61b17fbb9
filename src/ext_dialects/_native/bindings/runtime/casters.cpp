#include "bindings/runtime/casters.h"

#include "core/ir/dialect.h"
#include "mlir/IR/BuiltinDialect.h"

namespace ext {
namespace {

// Guarded by the GIL. They outlive static destructors.
auto &withoutValueCaster = *new DenseSet<TypeID>;
auto &commonClasses = *new DenseMap<TypeID, PyTypeObject *>;

PyTypeObject *findCommonClass(TypeID id, Dialect &dialect) {
  static const std::pair<TypeID, const char *> names[] = {
      {IntegerAttr::getTypeID(), "IntegerAttr"},
      {FloatAttr::getTypeID(), "FloatAttr"},
      {StringAttr::getTypeID(), "StringAttr"},
      {ArrayAttr::getTypeID(), "ArrayAttr"},
      {IntegerType::getTypeID(), "IntegerType"},
      {IndexType::getTypeID(), "IndexType"},
      {Float32Type::getTypeID(), "F32Type"},
      {Float64Type::getTypeID(), "F64Type"},
      {RankedTensorType::getTypeID(), "RankedTensorType"},
      {MemRefType::getTypeID(), "MemRefType"}};
  for (auto [known, name] : names)
    if (known == id) {
      nb::handle nativeFunction =
          irModule().attr("IntegerAttr").attr("get").type();
      auto caster =
          py::PyGlobals::get().lookupTypeCaster(wrap(id), wrap(&dialect));
      if (caster && caster->type().is(nativeFunction))
        return asType(irModule().attr(name));
    }
  return nullptr;
}

} // namespace

nb::object valueCasterOf(Type type) {
  TypeID id = type.getTypeID();
  if (withoutValueCaster.contains(id))
    return {};
  Dialect *dialect = &type.getDialect();
  if (auto caster =
          py::PyGlobals::get().lookupValueCaster(wrap(id), wrap(dialect)))
    return *caster;
  // The C++ of any other dialect's bindings may register one unseen.
  if (isa<BuiltinDialect>(dialect) || PythonDialect::lookup(dialect))
    withoutValueCaster.insert(id);
  return {};
}

PyTypeObject *commonClassOf(TypeID id, Dialect &dialect) {
  if (auto known = commonClasses.find(id); known != commonClasses.end())
    return known->second;
  PyTypeObject *cls = findCommonClass(id, dialect);
  return commonClasses[id] = cls;
}

void forgetCasters() {
  withoutValueCaster.clear();
  commonClasses.clear();
}

} // namespace ext
