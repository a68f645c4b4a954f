#pragma once

#include "runtime/columns/row_codec.h"
#include "runtime/columns/row_errors.h"

namespace rowflow {

/// What a Lookup found for one key, as bytes, so that a loaded table, the run's cache and a cache store
/// all hold the same thing. No bytes are a miss. Otherwise the first says what follows.
/// Stored caches depend on these values.
enum class AnswerKind : char {
    /// The packed fields of one row. A packed empty text is this byte, so a table's row needs no rewriting.
    One = 0,
    /// Several rows, each a packed text that holds its packed fields.
    Many = 1,
    /// The message of a `multiple_matches` error, to follow the key.
    Conflict = 2,
    /// The message of a `bad_value` error, to follow the key.
    Failure = 3,
};

inline AnswerKind kindOf(std::string_view answer) {
    return static_cast<AnswerKind>(answer.front());
}

inline bool isError(std::string_view answer) {
    return !answer.empty() && kindOf(answer) >= AnswerKind::Conflict;
}

/// Calls `visit` with the start of the packed fields of each row in an answer that is One or Many.
template <class Visit>
void forEachMatch(std::string_view answer, Visit visit) {
    if (kindOf(answer) == AnswerKind::One)
        return visit(answer.data() + 1);
    for (const char* cursor = answer.data() + 1; cursor != answer.data() + answer.size();)
        visit(packed::readText(cursor).data());
}

/// A column of answers, one for each key of a batch. It holds their memory.
using Answers = std::shared_ptr<Column>;

/// All misses.
inline Answers makeAnswers(size_t count) {
    Answers answers = makeColumn({Type::Bytes}, count);
    std::fill_n(answers->texts(), count, std::string_view());
    return answers;
}

}
