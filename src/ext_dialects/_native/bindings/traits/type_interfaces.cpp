// Interfaces of types and attributes.
#include "bindings/traits/trait.h"
#include "core/runtime/memo.h"

namespace ext {
namespace {

template <typename Interface> void addModel(detail::InterfaceMap &interfaces) {
  interfaces.insertModels<typename Interface::template Model<Type>>();
}

/// `compute` takes the type, and returns its TypeLayout.
void setLayout(ParametricHandle &type, Function compute) {
  type.definition->layoutFn =
      [known = std::make_shared<Memo<Type, std::optional<TypeLayout>>>(),
       fn = Callback::create(type.context, compute,
                             format("the layout of '{0}'",
                                    type.definition->label()))](Type type) {
        return known->get(type, [&] { return ask<TypeLayout>(*fn, {}, type); });
      };
}

struct TypedModel : TypedAttr::FallbackModel<TypedModel> {
  /// What was saved by an older version may not have one until it is upgraded.
  Type getType(Attribute attr) const {
    ArrayRef<Attribute> parameters = ParametricDefinition::getParameters(attr);
    size_t index = ParametricDefinition::lookup(attr)->typeIndex.value_or(-1);
    auto held = index < parameters.size()
                    ? dyn_cast<TypeAttr>(parameters[index])
                    : TypeAttr();
    return held ? held.getValue() : NoneType::get(attr.getContext());
  }
};

Exports exports("traits", [](nb::module_ &m) {
  m.def("typed_attribute", [](detail::InterfaceMap &interfaces) {
    interfaces.insertModels<TypedModel>();
  });
  m.def("set_type_parameter", [](ParametricHandle &attr, unsigned index) {
    attr.definition->typeIndex = index;
  });
  m.def("memref_element", addModel<MemRefElementTypeInterface>);
  m.def("vector_element", addModel<VectorElementTypeInterface>);
  nb::class_<TypeLayout>(m, "TypeLayout")
      .def(nb::init<uint64_t, uint64_t>(), "size_in_bits"_a, "alignment"_a);
  m.def("data_layout", setLayout);
});

} // namespace
} // namespace ext
