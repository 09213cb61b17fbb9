// Tells an op's optional last elements from the start of what follows it.
// MLIR's parser sees one token ahead, which is too few; its text ends in a NUL.
#include "core/assembly/format.h"

namespace ext {
namespace {

const char *skipAny(const char *text, const char *characters) {
  return text + std::strspn(text, characters);
}

const char *skipName(const char *text) {
  while (llvm::isAlnum(*text) || StringRef("$._-").contains(*text))
    ++text;
  return text;
}

/// `%a, %b:2 =`
bool isResultList(const char *text) {
  while (*text == '%')
    text = skipAny(skipName(text + 1), ":0123456789, ");
  return *text == '=';
}

/// `^a:` or `^a(%b:`
bool isBlockLabel(const char *text) {
  text = skipName(text + 1);
  if (text[0] == '(' && text[1] == '%')
    text = skipName(text + 2);
  return *text == ':';
}

/// `"a.b"(`
bool isGenericOp(const char *text) {
  text = skipName(text + 1);
  return text[0] == '"' && text[1] == '(';
}

} // namespace

bool isAtEndOfOp(AsmParser &parser) {
  const char *text = parser.getCurrentLocation().getPointer();
  if (std::strncmp(text, "loc(", 4) == 0)
    return true;
  const char *before = text - 1;
  while (*before == ' ' || *before == '\t')
    --before;
  return *before == '\n' && ((*text == '%' && isResultList(text)) ||
                             (*text == '^' && isBlockLabel(text)) ||
                             (*text == '"' && isGenericOp(text)));
}

} // namespace ext
