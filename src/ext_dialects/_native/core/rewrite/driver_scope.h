// What patterns need to know of the driver that applies them.
#pragma once

#include "core/rewrite/rewrite_counter.h"

namespace mlir {
class ConversionTarget;
class TypeConverter;
} // namespace mlir

namespace ext {

/// Holds a region's blocks aside, and puts them back when destroyed.
///
/// The greedy driver cannot be told to stop, and would go on to fold whatever a
/// failed pattern left half done. It stops by itself on an empty region.
class HaltedRegion {
public:
  HaltedRegion(Region &region, RewriterBase::Listener &driver);
  ~HaltedRegion();

private:
  Region &region;
  Region aside;
};

/// One pass of a driver over its IR; the current one of its thread while alive.
class DriverScope {
public:
  enum class Kind { Greedy, Walk, Conversion, Unknown };

  /// The driver rewrites what is nested in `root`, or only in `region` of it.
  DriverScope(Kind kind, Operation *root, Region *region = nullptr);
  ~DriverScope();
  DriverScope(const DriverScope &) = delete;

  static DriverScope *current() { return Run::thread().driver; }
  static void runIteration(Region &region, function_ref<void()> execute);

  /// Tells the driver that `root`, which lives on, is leaving the IR.
  static void notifyDetached(RewriterBase &rewriter, Operation *root);

  /// Keeps the driver, which was trying `root`, from doing anything more.
  void halt(RewriterBase &rewriter, OperationName root);

  const Kind kind;
  Operation *const root;
  Region *const region;
  RewriteCounter counter;

  // Only in a conversion.
  ConversionTarget *conversionTarget = nullptr;
  /// A structural conversion has changed the arguments of a block.
  bool hasConvertedBlocks = false;
  /// The results that were replaced with older values, which could form a
  /// cycle.
  DenseMap<Value, Value> replacements;
  /// The ops that our patterns have built in a stock conversion.
  DenseSet<Operation *> built;
  /// The converters that the driver keeps pointers to.
  std::vector<std::shared_ptr<const TypeConverter>> converters;

private:
  DriverScope *outer;
};

/// From then on, passes get their hooks, and passes and drivers stop once their
/// run has failed.
void installActionHandler(MLIRContext *context);

} // namespace ext
