// Attributes as plain Python values. The stock wrappers misread wide integers,
// splats and masks, so these read the attribute itself.
#pragma once

#include "bindings/definition/schema.h"

namespace ext {

/// The value of a field or a parameter; None if `attr` is null.
nb::object readAttribute(ContextRef &context, Attribute attr,
                         const FieldSpec &spec);

/// The common cases in which `attr` is sure to read back as `given`.
bool isPlainlyKept(nb::handle given, Attribute attr);

/// Raises unless a field with a Python type would read `attr` back as `given`.
void checkReadsBack(ContextRef &context, nb::handle given, Attribute attr,
                    const FieldSpec &spec, What what);

/// Keeps bytes that are not UTF-8, as surrogates.
nb::object toPythonString(StringRef text);
/// The nearest Python float.
nb::object toPythonFloat(APFloat number);

} // namespace ext
