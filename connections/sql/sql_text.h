#pragma once

#include "connections/sql/dialect.h"

namespace rowflow {

/// The words, strings, quoted names and single signs, as views into `sql`.
std::vector<std::string_view> tokensOf(std::string_view sql, const Dialect& dialect);

/// The offsets of the `?` marks outside strings, quoted names and comments. On PostgreSQL `??` is no mark.
std::vector<size_t> findMarks(std::string_view sql, const Dialect& dialect);

/// For PostgreSQL: with $1, $2, … for the marks, and the operator `?` for each `??`.
std::string withNumberedMarks(std::string_view sql, const Dialect& dialect);

/// The query without a closing semicolon. Throws FlowError unless it is one statement that starts as a
/// query does.
std::string singleQuery(std::string_view sql, const Dialect& dialect);

/// An expression in brackets. Throws FlowError if it could reach outside them.
std::string bracketed(std::string_view sql, const Dialect& dialect);

/// In any letter case.
bool isAmong(std::string_view token, std::initializer_list<std::string_view> words);

/// Whether the word is anywhere outside strings, quoted names and comments, in any letter case.
bool hasWord(std::string_view sql, std::string_view word, const Dialect& dialect);

/// `text`, `count` times, with commas between.
std::string repeatedList(std::string_view text, size_t count);

}
