#include "expressions/column_sets.h"

#include "expressions/functions/like_pattern.h"
#include "runtime/columns/column_index.h"
#include "runtime/columns/task_columns.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Drops the columns that do not fit, and refuses to drop them all.
template <class Fits, class Refusal>
void narrow(std::vector<size_t>& members, Fits fits, Refusal refusal) {
    if (std::ranges::none_of(members, fits))
        throw FlowError(Message(refusal(), Message::Code::MissingColumn));
    std::erase_if(members, std::not_fn(fits));
}

std::string describe(const std::vector<size_t>& members, const Schema& columns, bool withTypes) {
    constexpr size_t mostShown = 12;
    std::vector<std::string> words;
    for (const size_t column : std::span(members).first(std::min(members.size(), mostShown))) {
        words.push_back(inQuotes(columns[column].name));
        if (withTypes)
            words.back() += fmt::format(" ({})", typeName(columns[column].type.type));
    }
    if (members.size() > mostShown)
        words.emplace_back("…");
    return words.empty() ? "none" : fmt::to_string(fmt::join(words, ", "));
}

LikePattern namePattern(const std::string& text) {
    try {
        return LikePattern(foldedName(text));
    } catch (const Error& error) {
        throw FlowError(error.message());
    }
}

void narrowByName(std::vector<size_t>& members, const std::string& like, const Schema& columns) {
    const LikePattern pattern = namePattern(like);
    const auto fits = [&](size_t column) {
        const std::string padded = foldedName(columns[column].name) + std::string(textPadding, '\0');
        return pattern.matches(std::string_view(padded).substr(0, padded.size() - textPadding));
    };
    narrow(members, fits, [&] {
        return fmt::format("no column is named like {}, where % stands for any text. Choose among {}.",
                           inQuotes(like), describe(members, columns, false));
    });
}

void narrowByType(std::vector<size_t>& members, const std::string& name, const Schema& columns) {
    const auto fits = [&](size_t column) {
        const Type type = columns[column].type.type;
        return name == anyNumberType ? isNumber(type) : name == typeName(type);
    };
    narrow(members, fits, [&] {
        return fmt::format("no column of the set has the type {}. Choose among {}.", name,
                           describe(members, columns, true));
    });
}

void leaveOut(std::vector<size_t>& members, const Json& exceptions, const Schema& columns) {
    ColumnSet isLeftOut(columns.size());
    for (const Json& exception : exceptions.items()) {
        for (const size_t column : columnsIn(exception, columns))
            isLeftOut[column] = true;
    }
    narrow(
        members, [&](size_t column) { return !isLeftOut[column]; },
        [] { return "\"except\" leaves no column in the set. Leave out fewer, or remove the set."; });
}

}

std::vector<size_t> columnsIn(const Json& item, const Schema& columns) {
    if (!isColumnSet(item))
        return {requireColumn(columns, item.text())};
    ColumnIndex index(columns);
    std::vector<size_t> members;
    for (size_t column = 0; column < columns.size(); ++column) {
        if (!columns[column].name.starts_with(taskPrefix))
            members.push_back(column);
    }
    if (!item["like"].isNull())
        narrowByName(members, item["like"].text(), columns);
    if (!item["type"].isNull())
        narrowByType(members, item["type"].text(), columns);
    leaveOut(members, item["except"], columns);
    return members;
}

std::vector<size_t> listedColumns(const BindContext&, const Json& list, const std::string& place,
                                  const Schema& columns) {
    ColumnIndex index(columns);
    ColumnSet isListed(columns.size());
    std::vector<size_t> listed;
    for (size_t at = 0; at < list.items().size(); ++at) {
        for (const size_t column : inSetting(fmt::format("{}[{}]", place, at),
                                             [&] { return columnsIn(list.items()[at], columns); })) {
            if (!isListed[column])
                listed.push_back(column);
            isListed[column] = true;
        }
    }
    return listed;
}

}
