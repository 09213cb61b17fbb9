// Looks further into the text than MLIR's parser, which sees one token. The
// parser decides by these, and the printer asks them what the parser would do.
// All text here ends in a NUL.
#pragma once

#include "core/support.h"

namespace ext {

/// Made from an `ext_dialects.assembly.starts.Start`.
struct Start {
  /// Of the next token in `text`.
  bool admits(const char *text) const;

  std::vector<std::string> tokens, prefixes;
};

/// What each of the next few tokens must be.
using Key = std::vector<Start>;

/// In a trial printing, stands for any text.
#define ANY_TEXT "\x01"

/// Whether `text` goes on with `key`. What comes after `end`, if that is given,
/// is unknown and may match, but for the first token.
bool matches(const Key &key, const char *text, const char *end = nullptr);

/// A word or punctuation in full, and of anything else the first character.
StringRef tokenAt(const char *text);
/// Past the letters, digits and `others` at `text`.
const char *skipName(const char *text, StringRef others = "$._-");
/// Past the string whose opening quote is at `text`.
const char *skipString(const char *text);
/// Past the bracket that closes the one at `text`, as MLIR finds it, or null.
const char *skipBrackets(const char *text);

bool isKeyword(StringRef text);

/// Skips spaces and comments.
const char *nextToken(const char *text);
inline const char *nextToken(AsmParser &parser) {
  return parser.getCurrentLocation().getPointer();
}
inline char peekCharacter(AsmParser &parser) { return *nextToken(parser); }

/// Whether `token` belongs to what follows an op: its location, another op or a
/// block. Some of the op must come before it.
bool isAtEndOfOp(const char *token);

/// Whether MLIR would find the end of a type or attribute that is printed so.
bool isDelimited(StringRef mnemonic, StringRef body);

} // namespace ext
