// Reading and assigning fields.
#pragma once

#include "bindings/definition/reading.h"

namespace ext {

/// One item, an item or None, or a list, as the field's arity says.
nb::object readGroup(const Field &field, Segment segment,
                     function_ref<nb::object(unsigned)> item);

/// A longer list of operands is kept for the next read; see `LongOperandList`.
constexpr unsigned longestUnkept = 32;
nb::object makeLongList(nb::handle items, nb::handle watch);
/// The `watch` of `kept`, if nobody else holds or has changed that; else null.
nb::object watchOfUnused(nb::handle kept, size_t size);

/// An object with the op's operand and attribute fields as its members, and
/// with `operand(i)` in the place of each operand.
nb::object makeAdaptor(ContextRef &context,
                       const DynamicOpDefinition &definition,
                       const OpInputs &inputs,
                       function_ref<nb::object(unsigned)> operand,
                       bool withAttributes = true);
/// The same for one of our ops as it stands.
inline nb::object makeAdaptor(ContextRef &context, Operation *op,
                              function_ref<nb::object(unsigned)> operand,
                              bool withAttributes = true) {
  return makeAdaptor(context, *DynamicOpDefinition::lookup(op),
                     OpInputs::of(op), operand, withAttributes);
}

} // namespace ext
