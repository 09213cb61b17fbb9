// `Dialect.populate_llvm_conversion`.
#include "core/rewrite/to_llvm.h"

#include "bindings/definition/loaded.h"
#include "bindings/rewrite/patterns.h"

#include <nanobind/stl/shared_ptr.h>

namespace ext {
namespace {

/// `collect` takes the Context and a BorrowedConverter, and returns a
/// PatternSet.
void setPopulate(DialectHandle &self, Function collect) {
  CallbackRef callback =
      Callback::create(self.context, collect,
                       format("populate_llvm_conversion of '{0}'",
                              self.dialect->getNamespace()));
  addLLVMConversion(*self.dialect,
                    [callback](std::shared_ptr<BorrowedConverter> converter,
                               RewritePatternSet &patterns) {
                      collectPatterns(*callback, patterns,
                                      [&](nb::handle fn, nb::handle context) {
                                        return fn(context, converter);
                                      });
                      converter->close();
                    });
}

Exports exports("conversion", [](nb::module_ &m) {
  nb::class_<BorrowedConverter>(m, "BorrowedConverter");
  m.def("set_populate_llvm", setPopulate);
});

} // namespace
} // namespace ext
