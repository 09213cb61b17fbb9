// Python's TypeConverter and ConversionTarget as MLIR's.
#pragma once

#include "bindings/runtime/convert.h"
#include "core/rewrite/conversion.h"

namespace ext {

TypeConverterRef toTypeConverter(ContextRef &context, nb::handle converter);

/// From a Python `Conversion`: a target, a config and a mode.
Conversion toConversion(ContextRef &context, nb::handle conversion);

/// An object with the fields of `op`, whose operands are the converted ones.
nb::object makeConversionAdaptor(ContextRef &context, nb::handle op,
                                 ArrayRef<ValueRange> operands);

void bindTypeConverter(nb::module_ &m);
void bindAdaptor(nb::module_ &m);

} // namespace ext
