// A type's own methods for its size and alignment.
#include "bindings/definition/loaded.h"
#include "core/runtime/memo.h"

namespace ext {
namespace {

/// `fn` takes the type, and returns its size in bits and its alignment.
void setLayout(DialectHandle &dialect, nb::handle cls, nb::handle fn) {
  ParametricDefinition &definition = *findParametric(dialect, cls);
  using Answer = std::optional<TypeLayout>;
  definition.layoutFn =
      [known = std::make_shared<Memo<Type, Answer>>(),
       callback = Callback::create(
           dialect.context, fn,
           format("the layout of '{0}'", definition.label()))](Type type) {
        return known->get(type, [&] {
          Answer layout;
          callback->invoke({}, [&](nb::handle fn, CallbackFrame &frame) {
            auto [size, alignment] = nb::cast<std::pair<uint64_t, uint64_t>>(
                fn(wrapType(frame.context, type)));
            layout = {size, alignment};
          });
          return layout;
        });
      };
}

Submodule submodule("data_layout",
                    [](nb::module_ &m) { m.def("set_layout", setLayout); });

} // namespace
} // namespace ext
