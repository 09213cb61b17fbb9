#include "core/compat/type_names.h"

#include "core/support.h"

namespace ext {
namespace {

struct Registry : detail::FallbackTypeIDResolver {
  static TypeID find(std::string name) {
    // MLIR keeps the name, and not a copy. Each class asks only once.
    return registerImplicitTypeID(*new std::string(std::move(name)));
  }
};

bool modulesHave(TypeID trait) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  return OperationName("builtin.module", &context).hasTrait(trait);
}

TypeID typeIDOfGccTrait(StringRef trait) {
  return Registry::find(format("{0}<mlir::TypeID::get<{0}>()::Empty>", trait));
}

bool isBuiltByGcc() {
  static bool is = modulesHave(typeIDOfGccTrait("mlir::OpTrait::ZeroResults"));
  return is;
}

} // namespace

bool sharesTraitsWithMLIR() {
  return modulesHave(TypeID::get<OpTrait::ZeroResults>());
}

TypeID typeIDOfClangName(StringRef name) {
  // MLIR aborts on Clang's words for this, and takes GCC's.
  std::string respelled =
      llvm::join(llvm::split(name, "(anonymous namespace)"), "{anonymous}");
  if (StringRef trait = respelled;
      trait.consume_back("<Empty>") && isBuiltByGcc())
    return typeIDOfGccTrait(trait);
  return Registry::find(respelled);
}

} // namespace ext
