// Lets Python assemble the core's constraints.
#include "bindings/definition/constraints.h"

#include "bindings/definition/values.h"
#include "bindings/runtime/ask.h"
#include "bindings/runtime/python_run.h"

namespace ext {
namespace {

using Kind = Constraint::Kind;
using Children = std::vector<ConstraintHandle>;

ConstraintHandle make(Constraint constraint, const Children &children = {}) {
  constraint.hasVariables = constraint.kind == Kind::Variable;
  constraint.hasPredicates = constraint.kind == Kind::Predicate;
  for (const ConstraintHandle &child : children) {
    constraint.hasPredicates |= child.constraint->hasPredicates;
    constraint.children.push_back(child.constraint);
    constraint.hasVariables |= child.constraint->hasVariables;
  }
  return {std::make_shared<Constraint>(std::move(constraint))};
}

ConstraintHandle makeExact(Entity entity) {
  Constraint constraint{Kind::Is};
  constraint.value = entity;
  return make(constraint);
}

ConstraintHandle makeBase(std::string name, const Family *family, TypeID typeID,
                          const Children &children) {
  Constraint constraint{Kind::Base, std::move(name)};
  constraint.family = family;
  constraint.typeID = typeID;
  return make(constraint, children);
}

ConstraintHandle makePredicate(py::PyMlirContext &wrapper, nb::handle fn,
                               std::string name) {
  ContextRef context = wrapper.getRef();
  Constraint constraint{Kind::Predicate, name};
  constraint.predicate =
      [callback = Callback::create(context, fn, "a constraint's predicate")](
          Entity entity) {
        return ask<bool>(*callback, {}, entity).value_or(false);
      };
  return make(constraint);
}

} // namespace

void bindConstraints(nb::module_ &m) {
  m.def("has_family",
        [](const std::string &name) { return lookupFamily(name) != nullptr; });

  nb::class_<ConstraintHandle>(m, "Constraint")
      .def_static("anything", [] { return make({Kind::Any}); })
      .def_static("exact",
                  [](nb::handle entity) {
                    return makeExact(peekEntity(entity, nullptr, Named{"it"}));
                  })
      .def_static("family",
                  [](const std::string &name, const Children &children) {
                    return makeBase(name, lookupFamily(name), {}, children);
                  })
      .def_static("type_id",
                  [](const std::string &name, py::PyTypeID &typeID) {
                    return makeBase(name, nullptr, unwrap(typeID.get()), {});
                  })
      .def_static(
          "parametric",
          [](bool isType, const std::string &name, const Children &children) {
            return makeBase(
                (isType ? "!" : "#") + name, &ParametricDefinition::family,
                internTypeID(isType ? "type" : "attribute", name), children);
          })
      .def_static("each",
                  [](ConstraintHandle element) {
                    return make({Kind::Each}, {element});
                  })
      .def_static("any_of",
                  [](const Children &children) {
                    return make({Kind::AnyOf}, children);
                  })
      .def_static("all_of",
                  [](const Children &children) {
                    return make({Kind::AllOf}, children);
                  })
      .def_static(
          "variable",
          [](uintptr_t id, const std::string &name, ConstraintHandle bound) {
            Constraint constraint{Kind::Variable, name};
            constraint.variable = id;
            return make(constraint, {bound});
          })
      .def_static("bits",
                  [](int64_t mask, const std::string &name) {
                    Constraint constraint{Kind::Predicate, name};
                    // It follows a constraint that admits only narrow integers.
                    constraint.predicate = [mask](Entity entity) {
                      return (cast<IntegerAttr>(cast<Attribute>(entity))
                                  .getValue()
                                  .getSExtValue() &
                              ~mask) == 0;
                    };
                    return make(constraint);
                  })
      .def_static("predicate", makePredicate)
      .def("build",
           [](ConstraintHandle &self, py::PyMlirContext &wrapper) {
             ContextRef context = wrapper.getRef();
             PythonRun run;
             Entity entity = self.constraint->build(unwrapContext(context), {});
             run.raiseOwnException();
             return entity ? wrapEntity(context, entity) : nb::none();
           })
      .def("convert",
           [](ConstraintHandle &self, py::PyMlirContext &wrapper,
              nb::handle value, const std::string &what) {
             ContextRef context = wrapper.getRef();
             return wrapAttr(
                 context,
                 AttributeConverter{context, {}, [&] { return what; }}.convert(
                     value, *self.constraint));
           })
      .def("__str__", [](ConstraintHandle &self) {
        return self.constraint->describe({});
      });
}

} // namespace ext
