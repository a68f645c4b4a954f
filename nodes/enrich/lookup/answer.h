#pragma once

#include "runtime/columns/row_codec.h"
#include "runtime/columns/row_errors.h"
#include "runtime/diagnostics/errors.h"

#include <algorithm>
#include <numeric>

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
    /// Why the table could not be asked. It is never cached.
    Backend = 4,
    /// Why the run must fail at the first row with this key. It is never cached.
    Fatal = 5,
};

inline AnswerKind kindOf(std::string_view answer) {
    return static_cast<AnswerKind>(answer.front());
}

inline std::string answerOf(AnswerKind kind, std::string_view content) {
    return static_cast<char>(kind) + std::string(content);
}

/// Whether it says nothing about the key, so that it must not be kept.
inline bool isUnanswered(std::string_view answer) {
    return !answer.empty() && kindOf(answer) >= AnswerKind::Backend;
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

/// The same answer for each of `count` keys.
inline Answers makeAnswers(size_t count, AnswerKind kind, std::string_view content) {
    Answers answers = makeColumn({Type::Bytes}, count);
    std::fill_n(answers->texts(), count, answers->keepText(answerOf(kind, content)));
    return answers;
}

inline Answers failedAnswers(size_t count, const RunError& error) {
    return makeAnswers(count,
                       dynamic_cast<const BackendError*>(&error) ? AnswerKind::Backend : AnswerKind::Fatal,
                       error.what());
}

/// For a caller that has no row to blame. Throws RunError.
inline void throwIfUnanswered(const Column& answers) {
    for (const std::string_view answer : std::span(answers.texts(), answers.size())) {
        if (isUnanswered(answer))
            throw RunError("{}", answer.substr(1));
    }
}

/// For each row, the answer of the kind One that has its fields.
inline PackedRows packAnswers(std::span<const ColumnPtr> fields, size_t rows) {
    PackedRows packed = packRows(fields, rows, 1);
    for (size_t row = 0; row < rows; ++row)
        packed.bytes.get()[packed.offsets[row]] = static_cast<char>(AnswerKind::One);
    return packed;
}

/// The answer for rows whose answers of the kind One these are.
inline std::string answerOfMany(std::span<const std::string_view> matches) {
    auto cells = makeColumn({Type::Bytes}, matches.size());
    std::ranges::transform(matches, cells->texts(), [](std::string_view match) { return match.substr(1); });
    std::vector<size_t> sizes(matches.size());
    packed::addSizes(*cells, sizes.data());
    std::string answer(std::reduce(sizes.begin(), sizes.end(), size_t{1}),
                       static_cast<char>(AnswerKind::Many));
    std::vector<char*> cursors(matches.size());
    std::exclusive_scan(sizes.begin(), sizes.end(), cursors.begin(), answer.data() + 1);
    packed::write(*cells, cursors.data());
    return answer;
}

}
