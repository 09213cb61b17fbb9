// A payload that one step leaves invalid for a later step to mend.
#pragma once

#include "core/support.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace ext {

/// Puts off judging `payload` until a stock step that may assert on it, or the
/// end of the script. If it is still invalid then, `report` gets the reason.
void leaveUnfinished(transform::TransformState &state, Operation *payload,
                     std::function<void(const std::string &)> report);

/// Whether that judgement is still to come.
bool isUnfinished(transform::TransformState &state);

/// While alive, notes changes to symbols and their users, which can break a use
/// that is far away.
class SymbolChanges {
public:
  explicit SymbolChanges(RewriterBase &rewriter);
  ~SymbolChanges();

  bool any = false;

private:
  struct Listener;
  std::unique_ptr<Listener> listener;
};

} // namespace ext
