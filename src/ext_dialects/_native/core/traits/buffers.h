// Holds the ops that a user's `bufferize` builds to what the analysis was told.
#pragma once

#include "core/support.h"

namespace mlir::bufferization {
struct BufferizationOptions;
}

namespace ext {

/// What an op says that it does with one tensor operand.
struct BufferUse {
  OpOperand *operand;
  Value buffer;
  bool isRead, isWritten;
  /// Its one alias is the same buffer, and not a view of it.
  bool isUpdate;
  /// The op's results that may share the buffer.
  SmallVector<Value, 1> aliases;
};

/// What is wrong with `built` and `results` as the buffer form of `op`, if
/// anything. Notes in `foreign` the results that must be copied, since others
/// may hold their memory.
std::string checkBuffers(Operation *op, Block &built, ArrayRef<BufferUse> uses,
                         ValueRange results,
                         SmallVectorImpl<unsigned> &foreign);

/// A new buffer with the same contents. Null after an error.
Value copyBuffer(OpBuilder &builder, Value buffer,
                 const bufferization::BufferizationOptions &options);

/// Whether a block of the op has a tensor as an argument, or yields one.
bool passesTensorsToRegions(Operation *op);

} // namespace ext
