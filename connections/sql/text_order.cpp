#include "connections/sql/text_order.h"

#include "connections/sql/text_sample.h"

#include <map>

namespace rowflow {
namespace {

/// False where the table cannot be sampled.
bool sampleTable(Session& session, const TableName& table, const std::vector<SqlColumn*>& columns) {
    const Dialect& dialect = session.dialect();
    std::vector<std::string> starts;
    starts.reserve(columns.size());
    for (const SqlColumn* column : columns)
        starts.push_back(fmt::format("SUBSTR(CAST({} AS {}), 1, {})", dialect.quoted(column->originColumn),
                                     dialect.conditions.textCast, TextSample::characters));
    Session::TextRows rows;
    try {
        if (table.name.empty() || !session.storedOrder(table))
            return false;
        rows =
            session.execute({.sql = fmt::format("SELECT {} FROM {}{} LIMIT {}", fmt::join(starts, ", "),
                                                session.quoted(table), dialect.noIndexHint, TextSample::rows),
                             .scansInOrder = true});
    } catch (const SqlError& error) {
        if (error.kind == SqlError::Kind::Lost)
            throw;
        return false;
    }
    for (size_t index = 0; index < columns.size(); ++index) {
        TextSample sample;
        for (const std::vector<std::string>& row : rows)
            sample.add(row[index]);
        columns[index]->textType = sample.type();
    }
    return true;
}

}

void findTextOrder(Session& session, std::vector<SqlColumn>& columns) {
    std::map<TableName, std::vector<SqlColumn*>> byTable;
    for (SqlColumn& column : columns) {
        if (column.type == Type::Text && !column.clockType && !column.isUuid &&
            !column.textType.sample.looksOrdered)
            byTable[column.originColumn.empty() ? TableName() : column.originTable].push_back(&column);
    }
    for (const auto& [table, texts] : byTable) {
        if (sampleTable(session, table, texts))
            continue;
        // Each cell then speaks for itself, as a piece that is cut from a text does.
        for (SqlColumn* column : texts)
            column->textType.sample.looksOrdered = column->isString;
    }
}

}
