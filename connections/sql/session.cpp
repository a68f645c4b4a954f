#include "connections/sql/session.h"

#include "connections/sql/sql_text.h"

#include <QString>

#include <unordered_set>

namespace rowflow {
namespace {

using Family = Dialect::Family;

std::string onOneLine(std::string_view reason) {
    std::string line = QString::fromUtf8(reason).simplified().toStdString();
    return line.substr(0, line.find_last_not_of('.') + 1);
}

std::string upsertClause(const Destination& destination, const Dialect& dialect) {
    if (destination.keys.empty())
        return {};
    const bool isMysql = dialect.family == Family::Mysql;
    std::vector<std::string> keys;
    std::vector<std::string> updates;
    for (size_t column = 0; column < destination.columns.size(); ++column) {
        const std::string name = dialect.quoted(destination.columns[column].name);
        if (std::ranges::count(destination.keys, column) == 0) {
            updates.push_back(
                fmt::format(fmt::runtime(isMysql ? "{0} = VALUES({0})" : "{0} = excluded.{0}"), name));
            continue;
        }
        keys.push_back(name);
        // The subquery fails the statement, where "resume" would get the values of "résumé".
        if (isMysql && destination.columns[column].isString)
            updates.push_back(fmt::format("{0} = IF({1}, {0}, (SELECT '' UNION ALL SELECT ''))", name,
                                          isSameTextKey(name, fmt::format("VALUES({})", name))));
    }
    if (isMysql && updates.empty())
        updates.push_back(fmt::format("{0} = {0}", keys.front()));
    if (isMysql)
        return fmt::format(" ON DUPLICATE KEY UPDATE {}", fmt::join(updates, ", "));
    return fmt::format(" ON CONFLICT ({}) DO {}{}", fmt::join(keys, ", "),
                       updates.empty() ? "NOTHING" : "UPDATE SET ", fmt::join(updates, ", "));
}

}

SqlError::Kind SqlError::kindOf(std::string_view state) {
    const auto isAny = [&](std::initializer_list<std::string_view> starts) {
        return std::ranges::any_of(starts, [&](std::string_view start) { return state.starts_with(start); });
    };
    return isAny({"08", "57P0"})                                           ? Kind::Lost
           : isAny({"42", "3D", "3F", "0A", "25006"})                      ? Kind::BadStatement
           : isAny({"21", "22", "23", "44", "45", "54000", "P0", "01000"}) ? Kind::BadData
           : isAny({"40003", "HYT0", "HY008"})                             ? Kind::Unanswered
                                                                           : Kind::Other;
}

SqlError::Kind mysqlKindOf(int code, std::string_view state) {
    switch (code) {
    case 1927: // The connection was killed.
    case 2006: // The server has gone away.
    case 2013: // The connection was lost during a query.
    case 2026: // TLS broke off.
    case 4031: // MySQL closed an idle connection.
        return SqlError::Kind::Lost;
    case 1180: // The engine failed during a commit.
        return SqlError::Kind::Unanswered;
    case 1267: // A text cannot be compared in the column's character set.
    case 1364: // A column has no default.
    case 1366: // A value is not in the column's character set.
    case 1526: // No partition takes the row.
    case 3819: // MySQL's CHECK constraint.
    case 3988: // A parameter is not in the column's character set.
        return SqlError::Kind::BadData;
    default:
        return SqlError::kindOf(state);
    }
}

SqlError::SqlError(Kind kind, std::string_view server, std::string_view reason)
    : BackendError("{}: {}.{}", server, onOneLine(reason),
                   kind == Kind::Lost ? " Check that the server is running, and the connection's settings."
                                      : ""),
      kind(kind), reason(onOneLine(reason)) {}

std::string Session::quoted(const TableName& table) const {
    return (table.schema.empty() ? "" : dialect_.quoted(table.schema) + '.') + dialect_.quoted(table.name);
}

Session::TextRows Session::execute(const Statement& statement) {
    start(statement, Delivery::Whole);
    return readAll();
}

void Session::useServersZone(bool wanted) {
    if (dialect_.family != Dialect::Family::Mysql || wanted == isInServersZone_)
        return;
    execute({wanted ? "SET time_zone = DEFAULT" : "SET time_zone = '+00:00'"});
    isInServersZone_ = wanted;
}

void Session::inSavepoint(const std::function<void()>& step) {
    if (dialect_.family == Family::Other)
        return step();
    const Statement release{"RELEASE SAVEPOINT rowflow_step"};
    execute({"SAVEPOINT rowflow_step"});
    try {
        step();
    } catch (const SqlError& error) {
        // After other failures, such as a deadlock, the savepoint may be gone.
        if (error.kind == SqlError::Kind::BadData || error.kind == SqlError::Kind::BadStatement) {
            execute({"ROLLBACK TO SAVEPOINT rowflow_step"});
            execute(release);
        }
        throw;
    }
    execute(release);
}

std::optional<std::string> Session::attempt(SqlError::Kind expected, const std::function<void()>& step) {
    try {
        inSavepoint(step);
        return std::nullopt;
    } catch (const SqlError& error) {
        if (error.kind != expected)
            throw;
        return error.reason;
    }
}

Session::TextRows Session::readAll() {
    TextRows rows;
    for (bool more = true; more;) {
        RawRows raw;
        more = read(raw, std::numeric_limits<size_t>::max());
        for (size_t index = 0; index < raw.cells.size(); ++index) {
            if (index % raw.width() == 0)
                rows.emplace_back();
            const auto [start, size] = raw.cells[index];
            rows.back().emplace_back(raw.bytes, start, size == RawRows::Cell::null ? 0 : size);
        }
    }
    return rows;
}

void Session::appendKeyCondition(Statement& statement, std::vector<KeyList> parts) const {
    std::vector<std::string> expressions;
    std::vector<std::string> marks;
    std::vector<std::string> equalities;
    for (const KeyList& part : parts) {
        expressions.push_back(part.expression);
        marks.push_back(part.column->keyMark);
        equalities.push_back(expressions.back() + " = " + marks.back());
    }
    const size_t count = parts.front().keys.size();
    if (parts.size() == 1) {
        statement.sql += fmt::format("{} IN ({})", expressions.front(), repeatedList(marks.front(), count));
    } else if (dialect_.family != Family::Other) {
        statement.sql += fmt::format("({}) IN ({})", fmt::join(expressions, ", "),
                                     repeatedList(fmt::format("({})", fmt::join(marks, ",")), count));
    } else {
        const std::vector alternatives(count, fmt::to_string(fmt::join(equalities, " AND ")));
        statement.sql += fmt::format("({})", fmt::join(alternatives, " OR "));
    }
    for (size_t key = 0; key < count; ++key) {
        for (KeyList& part : parts)
            statement.parameters.push_back({part.column->type, std::move(part.keys[key])});
    }
}

void Session::insert(const Destination& destination, const Batch& cells, std::span<const uint32_t> rows) {
    // Well below the smallest packet that a server usually allows.
    constexpr size_t mostBytes = 1 << 20;
    // Most statements are then the same, and a session prepares that one only once.
    constexpr size_t mostRows = 400;
    const size_t width = destination.columns.size();
    const auto sizeOf = [&](uint32_t row) {
        size_t size = 0;
        for (const ColumnPtr& column : cells.columns)
            size += column->texts()[row].size();
        return size;
    };
    while (!rows.empty()) {
        Statement statement;
        size_t most = std::min(rows.size(), mostRows);
        // PostgreSQL refuses to change a row twice in one statement.
        if (dialect_.family == Family::Postgres && !destination.keys.empty())
            most = countDistinctKeys(destination, cells, rows.first(most));
        statement.parameters.reserve(most * width);
        size_t count = 0;
        for (size_t bytes = 0; count < most; ++count) {
            bytes += sizeOf(rows[count]);
            if (count > 0 && (bytes > mostBytes || (count + 1) * width > dialect_.mostParameters))
                break;
            for (size_t column = 0; column < width; ++column)
                statement.parameters.push_back(parameterAt(destination, cells, column, rows[count]));
        }
        statement.sql = insertSql(destination, count);
        try {
            execute(statement);
        } catch (const SqlError& error) {
            if (dialect_.family == Family::Mysql && !destination.keys.empty() &&
                error.reason.find("Subquery returns more than 1 row") != std::string::npos)
                throw keysCollide();
            throw;
        }
        rows = rows.subspan(count);
    }
}

std::string Session::insertSql(const Destination& destination, size_t rows) const {
    return fmt::format("INSERT INTO {} ({}){} VALUES {}{}", destination.table, nameList(destination),
                       dialect_.family == Family::Postgres ? " OVERRIDING SYSTEM VALUE" : "",
                       repeatedList(fmt::format("({})", repeatedList("?", destination.columns.size())), rows),
                       upsertClause(destination, dialect_));
}

std::string Session::nameList(const Destination& destination) const {
    std::string list;
    for (const SqlColumn& column : destination.columns)
        list.append(list.empty() ? "" : ", ").append(dialect_.quoted(column.name));
    return list;
}

bool Session::equates(const std::string& expression, const Statement& source, const std::string& first,
                      const std::string& second) {
    // In a union, the parameter takes the type and the collation of the column.
    Statement probe{
        fmt::format("SELECT 1 FROM (SELECT {} AS k FROM {} WHERE 1 = 0 UNION ALL SELECT ?{}) probe "
                    "WHERE k = ?",
                    expression, source.sql, dialect_.fromNoTable),
        source.parameters};
    probe.parameters.insert(probe.parameters.end(), {{Type::Text, first}, {Type::Text, second}});
    try {
        return !execute(probe).empty();
    } catch (const SqlError& error) {
        if (error.kind == SqlError::Kind::Lost)
            throw;
        // The column's character set lacks some of the letters.
        return false;
    }
}

size_t countDistinctKeys(const Destination& destination, const Batch& cells, std::span<const uint32_t> rows) {
    std::unordered_set<size_t> hashes;
    for (const uint32_t row : rows) {
        size_t hash = 0;
        for (const size_t key : destination.keys)
            hash = hash * 31 + std::hash<std::string_view>()(cells.columns[key]->texts()[row]);
        if (!hashes.insert(hash).second)
            break;
    }
    return hashes.size();
}

std::string isSameTextKey(std::string_view first, std::string_view second) {
    return fmt::format("CAST(LOWER(CONVERT({} USING utf8mb4)) AS BINARY) = "
                       "CAST(LOWER(CONVERT({} USING utf8mb4)) AS BINARY)",
                       first, second);
}

SqlError keysCollide() {
    return {SqlError::Kind::BadData, "the server",
            "its collation takes the key for that of another row, which differs in accents or spaces"};
}

SqlParameter parameterAt(const Destination& destination, const Batch& cells, size_t column, size_t row) {
    SqlParameter parameter{destination.columns[column].type};
    if (!cells.columns[column]->isNull(row))
        parameter.text = cells.columns[column]->texts()[row];
    return parameter;
}

}
