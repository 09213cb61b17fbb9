// What this library adds to a context that has Python dialects or patterns.
#pragma once

#include "core/runtime/python_ops.h"

#include <map>

namespace ext {

class DynamicOpDefinition;
class PatternProfile;

class Runtime {
public:
  static std::shared_ptr<Runtime> get(MLIRContext *context);
  /// Call just before the context is destroyed.
  static void release(MLIRContext *context);

  /// Where patterns record their attempts; null when nobody is looking.
  std::shared_ptr<PatternProfile> profile;

  PythonOps pythonOps;

  /// Whether any op may fold to a sealed attribute.
  bool hasConstants = false;
  /// Whether any dialect has a version.
  bool hasVersions = false;

  /// The ops behind the functions of InferTypeOpInterface.
  std::vector<const DynamicOpDefinition *> inferenceSlots;
  std::map<std::vector<uintptr_t>, unsigned> inferenceSlotByKey;
};

} // namespace ext
