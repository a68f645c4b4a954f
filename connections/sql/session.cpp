#include "connections/sql/session.h"

#include "connections/sql/sql_text.h"

#include <unordered_set>

namespace rowflow {

std::string Session::quoted(const TableName& table) const {
    return (table.schema.empty() ? "" : dialect_.quoted(table.schema) + '.') + dialect_.quoted(table.name);
}

Session::TextRows Session::execute(const Statement& statement) {
    start(statement, Delivery::Whole);
    return readAll();
}

void Session::useServersZone(bool wanted) {
    if (!dialect_.zones || wanted == isInServersZone_)
        return;
    execute({wanted ? dialect_.zones->useServersSql : dialect_.zones->useUtcSql});
    isInServersZone_ = wanted;
}

void Session::inSavepoint(const std::function<void()>& step) {
    if (!dialect_.hasSavepoints)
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

void Session::readWithin(const std::function<void()>& step) {
    const std::optional<Statement> restoreZone =
        dialect_.zones ? std::optional(dialect_.zones->restorer(*this)) : std::nullopt;
    if (restoreZone)
        execute({dialect_.zones->useUtcSql});
    if (dialect_.hasSavepoints)
        execute({"SAVEPOINT rowflow_read"});
    const auto end = [&] {
        readsInTransaction_ = isInServersZone_ = false;
        // Undoing the savepoint also undoes what reading has set up.
        if (dialect_.hasSavepoints) {
            execute({undoReadSql});
            execute({"RELEASE SAVEPOINT rowflow_read"});
        }
        if (restoreZone)
            execute(*restoreZone);
    };
    readsInTransaction_ = true;
    try {
        step();
    } catch (const SqlError& error) {
        if (error.kind == SqlError::Kind::BadData || error.kind == SqlError::Kind::BadStatement)
            end();
        throw;
    } catch (const FlowError&) {
        end();
        throw;
    }
    end();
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
    } else if (dialect_.hasRowValues) {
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

void Session::lockForReplace(const TableName& table) {
    if (dialect_.writing.lockForReplace)
        dialect_.writing.lockForReplace(*this, table);
}

void Session::insert(const Destination& destination, const Batch& cells, std::span<const uint32_t> rows) {
    insertByValues(destination, cells, rows, "", [this](size_t) { readAll(); });
}

void Session::insertByValues(const Destination& destination, const Batch& cells,
                             std::span<const uint32_t> rows, const std::string& suffix,
                             const std::function<void(size_t rows)>& afterEach) {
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
        if (dialect_.writing.changesRowOnce && !destination.keys.empty())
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
        statement.sql = insertSql(destination, count) + suffix;
        try {
            start(statement, Delivery::Whole);
            afterEach(count);
        } catch (const SqlError& error) {
            const std::string& collision = dialect_.writing.collisionReason;
            if (!collision.empty() && !destination.keys.empty() &&
                error.reason.find(collision) != std::string::npos)
                throw keysCollide();
            throw;
        }
        rows = rows.subspan(count);
    }
}

std::string Session::insertSql(const Destination& destination, size_t rows) const {
    return fmt::format("INSERT INTO {} ({}){} VALUES {}{}", destination.table, nameList(destination),
                       dialect_.writing.insertOption,
                       repeatedList(fmt::format("({})", repeatedList("?", destination.columns.size())), rows),
                       destination.keys.empty() ? "" : dialect_.writing.upsertClause(destination, dialect_));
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

SqlError keysCollide() {
    return {SqlError::Kind::BadData, "the server",
            "its collation takes the key for that of another row, which differs in accents or spaces"};
}

SqlParameter parameterOf(const Json& value) {
    if (value.isNull())
        return {};
    if (value.isString())
        return {Type::Text, value.text()};
    if (!value.isNumber())
        return {Type::Bool, value.isTrue() ? "1" : "0"};
    return {fmt::to_string(value.toInt()) == value.text() ? Type::Int : Type::Decimal, value.text()};
}

SqlParameter parameterAt(const Destination& destination, const Batch& cells, size_t column, size_t row) {
    SqlParameter parameter{destination.columns[column].type};
    if (!cells.columns[column]->isNull(row))
        parameter.text = cells.columns[column]->texts()[row];
    return parameter;
}

}
