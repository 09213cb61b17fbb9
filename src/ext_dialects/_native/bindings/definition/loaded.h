// Python's handles on a loaded dialect, op, type and attribute. Each keeps its
// context alive.
#pragma once

#include "bindings/definition/schema.h"

namespace ext {

struct DialectHandle {
  ContextRef context;
  PythonDialect *dialect;
};

struct ParametricHandle {
  ContextRef context;
  ParametricDefinition *definition;
};

struct OpDefinitionHandle {
  /// The definition, which must not change under a running pass.
  DynamicOpDefinition &operator*() {
    ContextState::of(context).checkIdle("change the definition of an op");
    return *definition;
  }
  DynamicOpDefinition *operator->() { return &**this; }

  /// Holds a hook of the op that passes call.
  CallbackRef hook(nb::handle fn, std::string role,
                   PythonOps::Asked when = PythonOps::ByAnyPass) {
    notePythonOp(context, definition->getName(), when);
    return Callback::create(context, fn, std::move(role));
  }

  /// The same for a method of the op's class. Null if it has none of that name.
  CallbackRef method(const char *name) {
    nb::object fn =
        nb::getattr(definition->pythonClass->get(), name, nb::none());
    return fn.is_none() ? nullptr : hook(fn, name);
  }

  ContextRef context;
  DynamicOpDefinition *definition;
};

/// The hook that calls a user's `infer_return_types`.
DynamicOpDefinition::InferFn makeInferFn(ContextRef &context, nb::handle fn,
                                         const std::string &opName);

/// The hook that adds the patterns of `fn(context)`, which returns a
/// PatternSet.
std::function<void(RewritePatternSet &)>
makeCanonicalizationFn(ContextRef &context, nb::handle fn,
                       const std::string &owner);

} // namespace ext
