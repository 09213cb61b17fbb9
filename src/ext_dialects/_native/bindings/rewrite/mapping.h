// The dict that a rewriter's `clone` takes, as an IRMapping.
#pragma once

#include "bindings/runtime/convert.h"
#include "mlir/IR/IRMapping.h"

namespace ext {

/// Holds only the entries that one copy needs, since a loop of copies shares
/// one dict, which grows.
class DictMapping : public IRMapping {
public:
  /// `dict` may be None.
  DictMapping(ContextRef &context, nb::handle dict);

  /// Takes the entries for the values and blocks that the original refers to.
  /// Raises if it cannot be copied.
  void readFor(Operation *original);
  void readFor(Region &original);
  /// Gives the dict what has been mapped since.
  void write() const;

private:
  bool isEmpty() const { return dict.is_none() || nb::len(dict) == 0; }
  nb::object find(nb::handle key) const;
  /// The op that may stand for `value` as a key, or null.
  nb::object opKeyOf(Value value) const;
  void read(Value value);
  void read(Block *block);

  ContextRef &context;
  nb::handle dict;
  DenseMap<Value, Value> given;
};

} // namespace ext
