#include "core/assembly/lookahead.h"

namespace ext {
namespace {

const char *skipAny(const char *text, const char *characters) {
  return text + std::strspn(text, characters);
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

} // namespace

const char *skipName(const char *text, StringRef others) {
  while (llvm::isAlnum(*text) || others.contains(*text))
    ++text;
  return text;
}

const char *skipString(const char *text) {
  for (++text; *text && *text != '"'; ++text)
    text += *text == '\\' && text[1];
  return text + (*text == '"');
}

StringRef tokenAt(const char *text) {
  if (llvm::isAlpha(*text) || *text == '_')
    return StringRef(text, skipName(text, "$._") - text);
  for (StringRef token : {"->", "..."})
    if (*text == token[0] &&
        std::strncmp(text, token.data(), token.size()) == 0)
      return token;
  return llvm::isDigit(*text) ? "0" : StringRef(text, *text != 0);
}

const char *skipBrackets(const char *text) {
  SmallVector<char, 8> closers;
  do {
    StringRef token = tokenAt(text);
    if (size_t kind = StringRef("<([{").find(*text); kind != StringRef::npos)
      closers.push_back(">)]}"[kind]);
    else if (!*text || (StringRef(">)]}").contains(*text) &&
                        closers.pop_back_val() != *text))
      return nullptr;
    text = *text == '"' ? skipString(text) : text + token.size();
  } while (!closers.empty());
  return text;
}

bool isKeyword(StringRef text) {
  llvm::SmallString<32> copy(text);
  return !text.empty() && (llvm::isAlpha(text[0]) || text[0] == '_') &&
         tokenAt(copy.c_str()) == text;
}

const char *nextToken(const char *text) {
  while ((text = skipAny(text, " \t\r\n"))[0] == '/' && text[1] == '/')
    text += std::strcspn(text, "\r\n");
  return text;
}

bool Start::admits(const char *text) const {
  StringRef token = tokenAt(text);
  return llvm::is_contained(tokens, token) ||
         llvm::any_of(prefixes, [&](StringRef prefix) {
           return token.starts_with(prefix) &&
                  llvm::isDigit(text[prefix.size()]);
         });
}

bool matches(const Key &key, const char *text, const char *end) {
  for (const Start &start : key) {
    if (end && text >= end && &start != &key.front())
      return true;
    text = nextToken(text);
    if (*text == *ANY_TEXT)
      return true;
    if (!start.admits(text))
      return false;
    text += tokenAt(text).size();
  }
  return true;
}

bool isAtEndOfOp(const char *token) {
  if (std::strncmp(token, "loc(", 4) == 0 || std::strncmp(token, "{-#", 3) == 0)
    return true;
  const char *before = token - 1;
  while (*before == ' ' || *before == '\t')
    --before;
  return *before == '\n' && ((*token == '%' && isResultList(token)) ||
                             (*token == '^' && isBlockLabel(token)) ||
                             (*token == '"' && *skipString(token) == '('));
}

bool isDelimited(StringRef mnemonic, StringRef body) {
  // MLIR writes `!dialect.name<...>` if the text looks so, and otherwise puts
  // it all in `!dialect<...>`.
  bool isPretty = body.starts_with("<") && body.ends_with(">") &&
                  llvm::isAlpha(mnemonic.front()) && !mnemonic.contains('$');
  std::string text = isPretty ? body.str() : ("<" + body + ">").str();
  return skipBrackets(text.c_str()) == text.c_str() + text.size();
}

} // namespace ext
