// Constraints on types and attributes, and their one checker.
#pragma once

#include "core/support.h"

#include <atomic>

namespace ext {

/// A type or an attribute. A TypeAttr always stands as the type it holds.
using Entity = llvm::PointerUnion<Type, Attribute>;

inline Entity toEntity(Attribute attr) {
  if (auto typeAttr = dyn_cast<TypeAttr>(attr))
    return typeAttr.getValue();
  return attr;
}
Attribute toAttribute(Entity entity);
std::string toString(Entity entity);

/// What an optional parameter is when it is not there.
Attribute absentParameter(MLIRContext *context);
bool isAbsent(Attribute parameter);

/// The values of the variables that have been bound so far.
class Bindings {
public:
  Entity lookup(uintptr_t variable) const {
    for (auto [id, entity] : entries)
      if (id == variable)
        return entity;
    return {};
  }
  void bind(uintptr_t variable, Entity entity) {
    entries.emplace_back(variable, entity);
  }
  bool isSubsetOf(const Bindings &other) const;

private:
  SmallVector<std::pair<uintptr_t, Entity>, 4> entries;
};

/// Every way to bind the variables that satisfies the constraints seen so far.
/// Keeping them all lets a later field undo the choice made in a union.
struct Solutions : SmallVector<Bindings, 1> {
  Solutions() { emplace_back(); }
};

struct Constraint;
using ConstraintRef = std::shared_ptr<const Constraint>;

struct Family;

struct Constraint {
  enum class Kind {
    Any,
    /// Exactly `value`.
    Is,
    /// A member of `family` whose parameters satisfy `children`, if any.
    Base,
    /// An ArrayAttr whose elements all satisfy the one child.
    Each,
    AnyOf,
    AllOf,
    /// The same entity wherever `variable` occurs; the one child is its bound.
    Variable,
    Predicate
  };

  Kind kind;
  /// What messages call the class, variable or predicate.
  std::string name;
  std::vector<ConstraintRef> children;
  Entity value;
  const Family *family = nullptr;
  TypeID typeID;
  uintptr_t variable = 0;
  std::function<bool(Entity)> predicate;
  bool hasVariables = false, callsPython = false;
  /// The last entity to satisfy it, where nothing else decides that. Ops that
  /// are near each other mostly have the same types.
  std::unique_ptr<std::atomic<void *>> lastAccepted =
      std::make_unique<std::atomic<void *>>(nullptr);

  /// Keeps the solutions in which `entity` satisfies this, binding variables
  /// as needed. Returns false if there is none; `solutions` is never emptied.
  bool check(Entity entity, Solutions &solutions) const {
    if (kind == Kind::Is)
      return entity == value;
    if (children.empty() || hasVariables || callsPython)
      return checkSlow(entity, solutions);
    std::atomic<void *> &last = *lastAccepted;
    if (entity &&
        last.load(std::memory_order_relaxed) == entity.getOpaqueValue())
      return true;
    if (!checkSlow(entity, solutions))
      return false;
    last.store(entity.getOpaqueValue(), std::memory_order_relaxed);
    return true;
  }

  /// The only entity that satisfies this under `bindings`, or null.
  Entity build(MLIRContext *context, const Bindings &bindings) const;
  /// The same for the first of `solutions` that gives a type.
  Type buildType(MLIRContext *context, const Solutions &solutions) const;

  /// `check`, which gives what `explain` does, or nothing if it is satisfied.
  std::string whyNot(Entity entity, Solutions &solutions) const {
    return check(entity, solutions) ? "" : explain(entity, solutions.front());
  }
  /// "must be T (= i32), but got f32".
  std::string explain(Entity found, const Bindings &bindings) const;
  std::string describe(const Bindings &bindings) const;

private:
  bool checkSlow(Entity entity, Solutions &solutions) const;
};

} // namespace ext
