// Calls a user's function with MLIR's own objects as the arguments.
#pragma once

#include "bindings/handles/use.h"
#include "bindings/runtime/callback.h"
#include "bindings/runtime/convert.h"

namespace ext {

/// Any other class must be one that nanobind can convert.
template <typename T> nb::object wrapAny(ContextRef &context, const T &value) {
  if constexpr (std::is_same_v<T, Operation *>)
    return wrapOp(context, value);
  else if constexpr (std::is_same_v<T, OpOperand *>)
    return wrapUse(*value);
  else if constexpr (std::is_base_of_v<nb::handle, T>)
    return nb::borrow(value);
  else if constexpr (std::is_same_v<T, Block *>)
    return wrapBlock(context, value);
  else if constexpr (std::is_base_of_v<Value, T>)
    return wrapValue(context, value);
  else if constexpr (std::is_same_v<T, ValueRange>)
    return wrapValues(context, value);
  else if constexpr (std::is_same_v<T, TypeRange>)
    return wrapTypes(context, value);
  else if constexpr (std::is_base_of_v<Attribute, T>)
    return wrapAttr(context, value);
  else if constexpr (std::is_convertible_v<T, Entity>)
    return wrapEntity(context, value);
  else
    return nb::cast(value);
}

/// What `fn` returns, or nothing if the run has failed. A `bool` is the truth
/// of any object, and the default `Result` ignores it.
template <typename Result = std::monostate, typename... Args>
std::optional<Result> ask(Callback &fn, const CallSite &site,
                          const Args &...arguments) {
  Result result{};
  bool returned = fn.invoke(site, [&](nb::handle call, CallbackFrame &frame) {
    nb::object answer = ran(call(wrapAny(frame.context, arguments)...));
    if constexpr (std::is_same_v<Result, bool>)
      result = bool(nb::bool_(answer));
    else if constexpr (!std::is_same_v<Result, std::monostate>)
      if (!nb::try_cast(answer, result))
        raise(PyExc_TypeError,
              ext::format("{0} cannot return {1}", fn.getRole(),
                          nb::repr(answer).c_str()));
  });
  return returned ? std::optional(std::move(result)) : std::nullopt;
}

} // namespace ext
