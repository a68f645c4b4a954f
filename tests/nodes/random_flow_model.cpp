#include "tests/nodes/random_flow_model.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>

namespace rowflow::test::random_flow {
namespace {

using CsvCell = std::optional<std::string>;

std::optional<double> numberIn(std::string_view text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::string_view textOf(sqlite3_value* value) {
    const unsigned char* text = sqlite3_value_text(value);
    return text ? reinterpret_cast<const char*>(text) : "NULL";
}

bool isStray(sqlite3_value* value) {
    return sqlite3_value_type(value) == SQLITE_TEXT && !numberIn(textOf(value));
}

void strayFunction(sqlite3_context* call, int, sqlite3_value** arguments) {
    sqlite3_result_int(call, isStray(*arguments) ? 1 : 0);
}

void samenessFunction(sqlite3_context* call, int, sqlite3_value** arguments) {
    if (sqlite3_value_type(*arguments) == SQLITE_NULL || isStray(*arguments))
        sqlite3_result_value(call, *arguments);
    else
        sqlite3_result_double(call, sqlite3_value_double(*arguments));
}

/// Takes the next row off what Write CSV wrote.
std::vector<CsvCell> takeRow(std::string_view& csv) {
    std::vector<CsvCell> row(1);
    for (bool quoted = false; !csv.empty();) {
        const char next = csv.front();
        csv.remove_prefix(1);
        if (!quoted && next == '\n')
            break;
        if (!quoted && next == ',') {
            row.emplace_back();
            continue;
        }
        CsvCell& cell = row.back();
        if (next != '"' || (!quoted && cell))
            (cell ? *cell : cell.emplace()) += next;
        else if (!cell)
            cell.emplace();
        quoted = quoted != (next == '"');
    }
    return row;
}

bool agrees(sqlite3_value* expected, const CsvCell& cell, bool isAlone) {
    const int type = sqlite3_value_type(expected);
    // A lone NULL is written as empty text, lest its line be empty.
    if (type == SQLITE_NULL)
        return isAlone ? cell == "" : !cell;
    if (!cell || type == SQLITE_BLOB)
        return cell.has_value();
    if (type == SQLITE_TEXT)
        return cell == textOf(expected);
    const std::optional<double> number = numberIn(*cell);
    return number && std::abs(*number - sqlite3_value_double(expected)) <= std::abs(*number) * 1e-12;
}

}

bool hasField(const Fields& fields, const std::string& name) {
    return std::ranges::find(fields, name, &Field::name) != fields.end();
}

std::string namesOf(const Fields& fields, const std::string& prefix) {
    std::string names;
    for (const Field& field : fields)
        names.append(names.empty() ? "" : ",").append(prefix).append(field.name);
    return names;
}

SqliteModel::SqliteModel() : database_(nullptr, sqlite3_close) {
    sqlite3* database = nullptr;
    sqlite3_open(":memory:", &database);
    database_.reset(database);
    for (const auto& [name, function] : {std::pair{"stray", &strayFunction}, {"sameness", &samenessFunction}})
        sqlite3_create_function(database, name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr, function,
                                nullptr, nullptr);
    execute("PRAGMA case_sensitive_like = ON; PRAGMA temp_store = MEMORY");
}

void SqliteModel::execute(const std::string& script) {
    script_.append(script).append(";\n");
    if (sqlite3_exec(database_.get(), script.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
        throw std::runtime_error(fmt::format("{} in {}", sqlite3_errmsg(database_.get()), script));
}

Relation SqliteModel::store(Fields fields, const std::string& query) {
    const std::string table = fmt::format("m{}", ++tables_);
    execute(fmt::format("CREATE TABLE {0} ({1}); INSERT INTO {0} {2}", table, namesOf(fields), query));
    return {table, std::move(fields), static_cast<size_t>(sqlite3_changes(database_.get()))};
}

std::string SqliteModel::difference(const Relation& expected, const std::string& csv,
                                    bool mayEndEarly) const {
    const std::string header = namesOf(expected.fields) + '\n';
    if (!csv.starts_with(header))
        return fmt::format("the header is {}, not {}", csv.substr(0, csv.find('\n')), header);
    std::string_view rest = std::string_view(csv).substr(header.size());

    sqlite3_stmt* query = nullptr;
    sqlite3_prepare_v2(database_.get(),
                       fmt::format("SELECT * FROM {} ORDER BY rowid", expected.table).c_str(), -1, &query,
                       nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(query, sqlite3_finalize);
    for (size_t row = 1; sqlite3_step(query) == SQLITE_ROW; ++row) {
        if (rest.empty())
            return mayEndEarly ? "" : fmt::format("it has {} rows, not {}", row - 1, expected.rows);
        const std::vector<CsvCell> cells = takeRow(rest);
        if (cells.size() != expected.fields.size())
            return fmt::format("row {} has {} cells", row, cells.size());
        for (size_t column = 0; column < cells.size(); ++column) {
            sqlite3_value* value = sqlite3_column_value(query, static_cast<int>(column));
            if (!agrees(value, cells[column], cells.size() == 1))
                return fmt::format("row {} has <{}> in {}, where {} has <{}>", row,
                                   cells[column].value_or("NULL"), expected.fields[column].name,
                                   expected.table, textOf(value));
        }
    }
    return rest.empty() ? "" : fmt::format("it has more than {} rows", expected.rows);
}

}
