// Lets Python assemble the core's constraints.
#include "bindings/definition/constraints.h"

#include "bindings/definition/values.h"
#include "bindings/runtime/python_run.h"

namespace ext {
namespace {

using Kind = Constraint::Kind;
using Children = std::vector<ConstraintHandle>;

ConstraintHandle make(Constraint constraint, const Children &children = {}) {
  constraint.hasVariables = constraint.kind == Kind::Variable;
  for (const ConstraintHandle &child : children) {
    constraint.callsPython |= child.constraint->callsPython;
    constraint.children.push_back(child.constraint);
    constraint.hasVariables |= child.constraint->hasVariables;
  }
  return {std::make_shared<Constraint>(std::move(constraint))};
}

template <Kind kind> ConstraintHandle combine(const Children &children) {
  return make({kind}, children);
}

ConstraintHandle makeParametric(bool isType, const std::string &name,
                                const Children &children) {
  return make({.kind = Kind::Base,
               .name = (isType ? "!" : "#") + name,
               .family = &ParametricDefinition::family,
               .typeID = internTypeID(isType ? "type" : "attribute", name)},
              children);
}

void bindFamilies(nb::module_ &m) {
  bindEnum<Contents>(m, "Contents");
  nb::class_<Family>(m, "Family")
      .def_ro("name", &Family::name)
      .def_ro("contents", &Family::contents)
      .def_ro("starts", &Family::starts)
      .def_ro("part_of", &Family::partOf)
      .def_ro("width", &Family::width)
      .def_ro("members", &Family::members)
      .def_ro("module", &Family::module)
      .def_prop_ro("num_lists",
                   [](Family &self) { return self.parameters.numLists; })
      .def_prop_ro("ends_with_type",
                   [](Family &self) { return self.parameters.endsWithType; })
      .def_prop_ro("can_build",
                   [](Family &self) { return bool(self.parameters.compose); });
  m.def(
      "families",
      [] {
        auto all = llvm::make_pointer_range(getFamilies());
        return std::vector<const Family *>(all.begin(), all.end());
      },
      nb::rv_policy::reference);
}

} // namespace

ConstraintHandle makeCondition(std::string summary,
                               std::function<bool(Entity)> holds,
                               bool callsPython) {
  return make({.kind = Kind::Predicate,
               .name = summary,
               .predicate = holds,
               .callsPython = callsPython});
}

static Exports exports([](nb::module_ &m) {
  bindFamilies(m);
  nb::class_<ConstraintHandle>(m, "Constraint")
      .def_static("anything", [] { return make({Kind::Any}); })
      .def_static("exact",
                  [](nb::handle entity) {
                    return make(
                        {.kind = Kind::Is,
                         .value = peekEntity(entity, nullptr, Named{"it"})});
                  })
      .def_static("absent",
                  [](py::PyMlirContext &context) {
                    return make(
                        {.kind = Kind::Is,
                         .value = absentParameter(unwrap(context.get()))});
                  })
      .def_static("family",
                  [](const Family &family, const Children &children) {
                    return make({.kind = Kind::Base,
                                 .name = family.name,
                                 .family = &family},
                                children);
                  })
      .def_static("type_id",
                  [](const std::string &name, py::PyTypeID &id) {
                    return make({.kind = Kind::Base,
                                 .name = name,
                                 .typeID = unwrap(id.get())});
                  })
      .def_static("parametric", makeParametric)
      .def_static("each", combine<Kind::Each>)
      .def_static("any_of", combine<Kind::AnyOf>)
      .def_static("all_of", combine<Kind::AllOf>)
      .def_static(
          "variable",
          [](uintptr_t id, const std::string &name, const Children &bound) {
            return make({.kind = Kind::Variable, .name = name, .variable = id},
                        bound);
          })
      .def("build",
           [](ConstraintHandle &self, py::PyMlirContext &wrapper) {
             ContextRef context = wrapper.getRef();
             PythonRun run;
             Entity entity = self.constraint->build(unwrapContext(context), {});
             run.raiseOwnException();
             return AnyObject(entity ? wrapEntity(context, entity)
                                     : nb::none());
           })
      .def("accepts",
           [](ConstraintHandle &self, nb::handle entity) {
             PythonRun run;
             Solutions solutions;
             bool accepts = self.constraint->check(
                 peekEntity(entity, nullptr, Named{"it"}), solutions);
             run.raiseOwnException();
             return accepts;
           })
      .def("convert",
           [](ConstraintHandle &self, py::PyMlirContext &wrapper,
              nb::handle value, const std::string &what) -> AttributeObject {
             ContextRef context = wrapper.getRef();
             return wrapAttr(
                 context,
                 AttributeConverter{context, {}, [&] { return what; }}.convert(
                     value, *self.constraint));
           })
      .def("__str__", [](ConstraintHandle &self) {
        return self.constraint->describe({});
      });
});

} // namespace ext
