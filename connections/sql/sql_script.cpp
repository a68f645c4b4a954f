#include "connections/sql/sql_script.h"

#include "connections/sql/sql_text.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

using Tokens = std::span<const std::string_view>;

bool isWordAt(Tokens tokens, size_t index, std::initializer_list<std::string_view> words) {
    return index < tokens.size() && isAmong(tokens[index], words);
}

std::string tableNameAt(Tokens tokens, size_t index) {
    while (isWordAt(tokens, index, {"only", "if", "not", "exists", "table", "ignore", "low_priority"}))
        ++index;
    std::string name;
    for (; index < tokens.size(); index += 2) {
        const std::string_view part = tokens[index];
        const bool isQuoted =
            part.size() > 1 && std::string_view("\"`[").find(part[0]) != std::string_view::npos;
        if (!isQuoted && part.size() == 1 && !isAsciiLetter(part[0]))
            break;
        name += isQuoted ? part.substr(1, part.size() - 2) : part;
        if (!isWordAt(tokens, index + 1, {"."}))
            break;
        name += '.';
    }
    return name;
}

void refuseEndOfTransaction(Tokens tokens, const Dialect& dialect) {
    const std::string_view verb = tokens.front();
    if (isWordAt(tokens, 0,
                 {"begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release", "xa",
                  "vacuum", "attach", "detach"}) ||
        (isWordAt(tokens, 0, {"prepare", "set"}) && isWordAt(tokens, 1, {"transaction"})))
        throw FlowError(
            "{} would end or change the run's transaction, in which all its statements are. Remove it.",
            inQuotes(verb));
    const auto hasWordOf = [&](std::initializer_list<std::string_view> words) {
        return std::ranges::any_of(tokens, [&](std::string_view token) { return isAmong(token, words); });
    };
    if (isWordAt(tokens, 0, {"copy"}) && hasWordOf({"stdin", "stdout"}))
        throw FlowError("COPY has no rows to take or give here. Use Read SQL or Write SQL.");
    const bool staysInside =
        dialect.undoesCreate ||
        isWordAt(tokens, 0,
                 {"insert", "update", "delete", "replace", "merge", "select", "with", "call", "do", "("}) ||
        (isWordAt(tokens, 0, {"set"}) && !hasWordOf({"autocommit", "password"})) ||
        (isWordAt(tokens, 0, {"create", "drop"}) && isWordAt(tokens, 1, {"temporary"}));
    if (!staysInside)
        throw FlowError(
            "this server commits the run's transaction at {}, so a failure could not take the run back. "
            "Use DELETE in place of TRUNCATE, and change the tables' definitions outside the flow.",
            inQuotes(verb));
}

bool isMadeOfComparisonSigns(std::string_view token) {
    return !token.empty() && token.find_first_not_of("<>=!") == std::string_view::npos;
}

/// A server would take both for text, in which 10 comes before 9.
void refuseMarksOfNoType(Tokens tokens) {
    for (auto mark = std::ranges::find(tokens, "?"); mark != tokens.end();
         mark = std::find(mark + 1, tokens.end(), "?")) {
        const auto next = std::find_if_not(mark + 1, tokens.end(), isMadeOfComparisonSigns);
        if (next != mark + 1 && next != tokens.end() && *next == "?")
            throw FlowError("it compares two \"?\" marks, which have no type. Put one in a CAST.");
    }
}

}

SqlScript::SqlScript(std::string_view sql, const Dialect& dialect) {
    const std::vector<std::string_view> all = tokensOf(sql, dialect);
    // The body of a trigger or a function has semicolons of its own.
    int openBlocks = 0;
    size_t first = 0;
    for (size_t index = 0; index <= all.size(); ++index) {
        if (isWordAt(all, first, {"create"}))
            openBlocks += isWordAt(all, index, {"begin", "case"}) ? 1
                          : isWordAt(all, index, {"end"})         ? -1
                                                                  : 0;
        if (index < all.size() && (all[index] != ";" || openBlocks > 0))
            continue;
        if (index > first)
            add(Tokens(all).subspan(first, index - first), dialect);
        first = index + 1;
        openBlocks = 0;
    }
    if (statements_.empty())
        throw FlowError("it has no statement.");
}

void SqlScript::add(Tokens tokens, const Dialect& dialect) {
    refuseEndOfTransaction(tokens, dialect);
    refuseMarksOfNoType(tokens);
    statements_.push_back({{tokens.front().begin(), tokens.back().end()},
                           static_cast<size_t>(std::ranges::count(tokens, "?"))});
    facts_.marks += statements_.back().marks;
    const bool defines = isWordAt(tokens, 0, {"create", "alter", "drop"});
    facts_.changesDefinitions =
        facts_.changesDefinitions || defines || isWordAt(tokens, 0, {"do", "call"}) ||
        (isWordAt(tokens, 0, {"select"}) && hasWord(statements_.back().sql, "into", dialect));
    facts_.comparesTextAsFloat = dialect.comparesTextAsFloat;
    facts_.deletesRows = facts_.deletesRows || isWordAt(tokens, 0, {"drop", "truncate", "do", "call"}) ||
                         (!defines && hasWord(statements_.back().sql, "delete", dialect));
    for (size_t index = 0; index < tokens.size(); ++index) {
        const bool changes =
            defines ? isWordAt(tokens, index, {"table", "view"})
                    : isWordAt(tokens, index, {"into", "truncate"}) ||
                          (isWordAt(tokens, index, {"update"}) &&
                           !isWordAt(tokens, index - 1, {"do", "for", "key"})) ||
                          (isWordAt(tokens, index, {"from"}) && isWordAt(tokens, index - 1, {"delete"}));
        if (changes)
            facts_.changedTables.push_back(
                tableNameAt(tokens, index + (isWordAt(tokens, index + 1, {"or"}) ? 3 : 1)));
    }
}

std::vector<bool> marksForColumnsIn(std::string_view sql) {
    const std::vector<std::string_view> tokens = tokensOf(sql, {.syntax = {.hasBacktickNames = true}});
    std::vector<bool> marks;
    std::vector<bool> listsValues{false};
    for (size_t index = 0; index < tokens.size(); ++index) {
        if (tokens[index] == "(")
            listsValues.push_back(isWordAt(tokens, index - 1, {"in", "values"}));
        else if (tokens[index] == ")" && listsValues.size() > 1)
            listsValues.pop_back();
        if (tokens[index] != "?")
            continue;
        const bool isEquated =
            (isWordAt(tokens, index - 1, {"=", "<>", "!="}) && !isWordAt(tokens, index - 2, {"<", ">"})) ||
            (isWordAt(tokens, index - 1, {">"}) && isWordAt(tokens, index - 2, {"<"})) ||
            isWordAt(tokens, index + 1, {"="});
        marks.push_back(isEquated || (listsValues.back() && isWordAt(tokens, index - 1, {"(", ","})));
    }
    return marks;
}

std::vector<std::string> tablesNamedIn(std::string_view query) {
    const std::vector<std::string_view> tokens = tokensOf(query, {.syntax = {.hasBacktickNames = true}});
    std::vector<std::string> tables;
    // For the query and each open bracket, whether a comma there comes before a table.
    std::vector<bool> listsTables{false};
    for (size_t index = 0; index < tokens.size(); ++index) {
        if (tokens[index] == "(")
            listsTables.push_back(false);
        else if (tokens[index] == ")" && listsTables.size() > 1)
            listsTables.pop_back();
        else if (isWordAt(tokens, index, {"from", "select", "where", "group", "order", "window", "limit"}))
            listsTables.back() = isWordAt(tokens, index, {"from"});
        if (isWordAt(tokens, index, {"from", "join", "table"}) ||
            (tokens[index] == "," && listsTables.back()))
            tables.push_back(tableNameAt(tokens, index + 1));
    }
    std::erase(tables, "");
    return tables;
}

}
