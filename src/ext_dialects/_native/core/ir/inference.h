// Result type inference, and InferTypeOpInterface on top of it.
#pragma once

#include "core/ir/op_definition.h"

namespace ext {

/// What constructors and rules gather before they make an op.
struct OpParts {
  static constexpr int32_t toInfer = -1;

  OpInputs getInputs(MLIRContext *context) {
    return {operands, attributes.getDictionary(context)};
  }
  bool needsInference() const {
    return llvm::is_contained(resultSizes, toInfer);
  }
  /// Fills in the fields that are `toInfer`. Returns what is wrong, if
  /// anything.
  std::string infer(const DynamicOpDefinition &definition, Location location);

  SmallVector<Value, 8> operands;
  SmallVector<Type, 4> resultTypes;
  /// One for each field.
  SmallVector<int32_t, 8> operandSizes, resultSizes;
  NamedAttrList attributes;
  Solutions solutions;
};

/// How many of the `total` types of an `inferFn` each result field gets.
SmallVector<unsigned, 4> shareInferred(const DynamicOpDefinition &definition,
                                       size_t total);

/// Attaches the interface if all of the op's results are inferred, and checks
/// them in the verifier if the user's function infers them.
void attachInferTypeInterface(DynamicOpDefinition &definition);

} // namespace ext
