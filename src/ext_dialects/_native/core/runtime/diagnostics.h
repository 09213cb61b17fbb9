// Trying something that may emit errors.
#pragma once

#include "core/support.h"

#include <thread>

namespace ext {

/// While alive, swallows the errors that this thread emits and keeps the first.
struct FirstError {
  explicit FirstError(MLIRContext *context)
      : handler(context, [this, thread = std::this_thread::get_id()](
                             Diagnostic &diagnostic) {
          // Handlers belong to the context, which other threads are using.
          if (std::this_thread::get_id() != thread ||
              diagnostic.getSeverity() != DiagnosticSeverity::Error)
            return failure();
          if (text.empty())
            text = diagnostic.str();
          return success();
        }) {}

  std::string text;

private:
  ScopedDiagnosticHandler handler;
};

} // namespace ext
