#include "core/ir/constraint.h"

#include "core/ir/families.h"

namespace ext {

Attribute toAttribute(Entity entity) {
  if (auto type = dyn_cast<Type>(entity))
    return TypeAttr::get(type);
  return cast<Attribute>(entity);
}

std::string toString(Entity entity) {
  if (auto type = dyn_cast<Type>(entity))
    return format("{0}", type);
  auto attr = cast<Attribute>(entity);
  return isAbsent(attr) ? "None" : format("{0}", attr);
}

// A builtin attribute that no parameter has a use for, so bytecode can hold it.
constexpr StringRef absentName = "ext_dialects.absent";

Attribute absentParameter(MLIRContext *context) {
  return NameLoc::get(StringAttr::get(context, absentName));
}

bool isAbsent(Attribute parameter) {
  auto location = dyn_cast_if_present<NameLoc>(parameter);
  return location && location.getName() == absentName;
}

bool Bindings::isSubsetOf(const Bindings &other) const {
  return llvm::all_of(entries, [&](auto entry) {
    return other.lookup(entry.first) == entry.second;
  });
}

namespace {

bool checkBase(const Constraint &base, Entity entity, Solutions &solutions) {
  if (base.family && base.family->contains) {
    if (!base.family->contains(entity))
      return false;
  } else {
    auto type = dyn_cast<Type>(entity);
    if (base.typeID !=
        (type ? type.getTypeID() : cast<Attribute>(entity).getTypeID()))
      return false;
  }
  if (base.children.empty())
    return true;
  SmallVector<Entity, 4> parameters;
  base.family->parameters.decompose(entity, parameters);
  if (parameters.size() != base.children.size())
    return false;
  for (auto [child, parameter] : llvm::zip(base.children, parameters))
    if (!child->check(parameter, solutions))
      return false;
  return true;
}

bool checkVariable(const Constraint &variable, Entity entity,
                   Solutions &solutions) {
  if (solutions.size() == 1)
    if (Entity bound = solutions.front().lookup(variable.variable))
      return bound == entity;
  auto disagrees = [&](const Bindings &bindings) {
    Entity bound = bindings.lookup(variable.variable);
    return bound && bound != entity;
  };
  if (!variable.children.front()->check(entity, solutions) ||
      llvm::all_of(solutions, disagrees))
    return false;
  llvm::erase_if(solutions, disagrees);
  for (Bindings &bindings : solutions)
    if (!bindings.lookup(variable.variable))
      bindings.bind(variable.variable, entity);
  return true;
}

bool checkAnyOf(const Constraint &anyOf, Entity entity, Solutions &solutions) {
  if (!anyOf.hasVariables)
    return llvm::any_of(anyOf.children, [&](const ConstraintRef &child) {
      return child->check(entity, solutions);
    });
  SmallVector<Bindings, 2> merged;
  for (const ConstraintRef &child : anyOf.children) {
    Solutions branch = solutions;
    if (!child->check(entity, branch))
      continue;
    // A solution that binds less allows all that a larger one does.
    for (Bindings &candidate : branch) {
      if (llvm::any_of(merged,
                       [&](auto &kept) { return kept.isSubsetOf(candidate); }))
        continue;
      llvm::erase_if(merged,
                     [&](auto &kept) { return candidate.isSubsetOf(kept); });
      merged.push_back(std::move(candidate));
    }
  }
  if (merged.empty())
    return false;
  solutions.assign(merged);
  return true;
}

} // namespace

bool Constraint::checkSlow(Entity entity, Solutions &solutions) const {
  switch (kind) {
  case Kind::Any:
    return true;
  case Kind::Is:
    return entity == value;
  case Kind::Base:
    return checkBase(*this, entity, solutions);
  case Kind::Each: {
    auto array = dyn_cast_if_present<ArrayAttr>(dyn_cast<Attribute>(entity));
    return array && llvm::all_of(array, [&](Attribute element) {
             return children.front()->check(toEntity(element), solutions);
           });
  }
  case Kind::AnyOf:
    return checkAnyOf(*this, entity, solutions);
  case Kind::AllOf:
    return llvm::all_of(children, [&](const ConstraintRef &child) {
      return child->check(entity, solutions);
    });
  case Kind::Variable:
    return checkVariable(*this, entity, solutions);
  case Kind::Predicate:
    return predicate(entity);
  }
  llvm_unreachable("unknown kind of constraint");
}

Entity Constraint::build(MLIRContext *context, const Bindings &bindings) const {
  switch (kind) {
  case Kind::Is:
    return value;
  case Kind::Variable:
    if (Entity bound = bindings.lookup(variable))
      return bound;
    [[fallthrough]];
  case Kind::AllOf:
    for (const ConstraintRef &child : children)
      if (Entity built = child->build(context, bindings))
        return built;
    return {};
  case Kind::Base: {
    if (!family || !family->parameters.compose)
      return {};
    SmallVector<Entity, 4> parameters;
    for (const ConstraintRef &child : children)
      if (!parameters.emplace_back(child->build(context, bindings)))
        return {};
    return family->parameters.compose(*this, context, parameters);
  }
  default:
    return {};
  }
}

Type Constraint::buildType(MLIRContext *context,
                           const Solutions &solutions) const {
  for (const Bindings &bindings : solutions)
    if (auto type = dyn_cast_if_present<Type>(build(context, bindings)))
      return type;
  return {};
}

std::string Constraint::describe(const Bindings &bindings) const {
  auto join = [&](StringRef separator) {
    return llvm::join(llvm::map_to_vector(children,
                                          [&](const ConstraintRef &child) {
                                            return child->describe(bindings);
                                          }),
                      separator);
  };
  switch (kind) {
  case Kind::Any:
    return "anything";
  case Kind::Is:
    return toString(value);
  case Kind::Base:
    return children.empty() ? name : name + "[" + join(", ") + "]";
  case Kind::Each:
    return "an array of " + join("");
  case Kind::AnyOf:
    return join(" or ");
  case Kind::AllOf:
    return join(" and ");
  case Kind::Variable:
    if (Entity bound = bindings.lookup(variable))
      return name + " (= " + toString(bound) + ")";
    return children.front()->kind == Kind::Any ? name
                                               : name + " (" + join("") + ")";
  case Kind::Predicate:
    return name;
  }
  llvm_unreachable("unknown kind of constraint");
}

std::string Constraint::explain(Entity found, const Bindings &bindings) const {
  return "must be " + describe(bindings) + ", but got " + toString(found);
}

} // namespace ext
