// The attributes of a stock op that a rule's left side does not mention.
#pragma once

#include "core/runtime/memo.h"

namespace ext {

/// A replacement would drop them, so each must be absent or have its default.
class OmittedAttributes {
public:
  OmittedAttributes() = default;
  /// Empty for an op of ours, whose rule spells out every field.
  OmittedAttributes(OperationName name, ArrayRef<StringAttr> mentioned);

  /// The name of one that `op` has set; null if there is none.
  StringAttr findSet(Operation *op) const;

private:
  struct Entry {
    StringAttr name;
    Attribute byDefault;
    /// Otherwise it is a property that is not kept as an attribute.
    bool isAttribute;
  };
  std::vector<Entry> entries;
  /// A named op of linalg, whose defaults can depend on its operands.
  bool isNamed = false;
  using Defaults = Memo<std::pair<Attribute, Attribute>, bool>;
  std::shared_ptr<Defaults> isDefault = std::make_shared<Defaults>();
};

} // namespace ext
