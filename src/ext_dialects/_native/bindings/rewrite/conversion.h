// Python's TypeConverter and ConversionTarget as MLIR's.
#pragma once

#include "bindings/runtime/convert.h"
#include "core/rewrite/conversion.h"

namespace ext {

TypeConverterRef toTypeConverter(ContextRef &context, nb::handle converter);

/// A conversion whose target Python is filling in.
struct ConversionHandle {
  /// Raises unless it was made for that context.
  const Conversion &get(ContextRef &wanted) const {
    checkContext(Named{"the ConversionTarget"}, unwrap(context.get()->get()),
                 unwrapContext(wanted));
    return conversion;
  }

  mutable ContextRef context;
  Conversion conversion;
};

/// An object with the fields of `op`, whose operands are the converted ones.
nb::object makeConversionAdaptor(ContextRef &context, nb::handle op,
                                 ArrayRef<ValueRange> operands);

} // namespace ext
