// Custom directives: the Python functions, and the objects that they are given.
#pragma once

#include "bindings/definition/schema.h"
#include "core/assembly/format.h"

namespace ext {

/// One call of a directive. Its parser or printer may outlive it, and so holds
/// only the serial number by which to ask for it.
class DirectiveCall {
public:
  explicit DirectiveCall(ContextRef &context)
      : context(context), serial(++count), outer(innermost) {
    innermost = this;
  }
  ~DirectiveCall() { innermost = outer; }
  DirectiveCall(const DirectiveCall &) = delete;

  /// Raises unless that call is the one running, with no other callback in it.
  static DirectiveCall &get(uint64_t serial, StringRef noun) {
    if (!innermost || innermost->serial != serial ||
        innermost->frame != CallbackFrame::current() || innermost->isInMLIR)
      raise(PyExc_RuntimeError,
            format("this {0} can be used only by the directive that it was "
                   "given to, until that returns",
                   noun));
    return *innermost;
  }

  ContextRef &context;
  const uint64_t serial;
  /// MLIR may call a diagnostic handler or a file's `write`.
  bool isInMLIR = false;

private:
  /// Guarded by the GIL.
  static inline uint64_t count = 0;
  static inline thread_local DirectiveCall *innermost = nullptr;
  DirectiveCall *const outer;
  CallbackFrame *const frame = CallbackFrame::current();
};

/// `str(object)` as UTF-8, even if it has lone surrogates.
inline std::string textOf(nb::handle object) {
  auto bytes =
      nb::cast<nb::bytes>(nb::str(object).attr("encode")("utf-8", "replace"));
  return {bytes.c_str(), bytes.size()};
}

/// `owner` is the class of the op, type or attribute.
ParseResult callParser(Callback &fn, const CallbackRef &owner, Parsed &parsed,
                       const Element &directive, bool optional);
void callPrinter(Callback &fn, const CallbackRef &owner, const Subject &subject,
                 const Element &directive);
void callResultNames(Callback &fn, Operation *op, OpAsmSetValueNameFn set);

/// False in a print that a printing hook began, which could otherwise not end.
bool canCallPrintingHooks();

} // namespace ext
