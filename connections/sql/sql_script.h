#pragma once

#include "connections/sql/dialect.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// The statements of a script that is to run inside a transaction.
class SqlScript {
public:
    /// Throws FlowError for a statement that would end the transaction.
    SqlScript(std::string_view sql, const Dialect& dialect);

    struct Part {
        std::string sql;
        size_t marks = 0;
    };

    const ScriptFacts& facts() const { return facts_; }
    const std::vector<Part>& statements() const { return statements_; }

private:
    void add(std::span<const std::string_view> tokens, const Dialect& dialect);

    std::vector<Part> statements_;
    ScriptFacts facts_;
};

/// The tables that a query names after FROM or JOIN, without quotes and with any schema before a dot.
std::vector<std::string> tablesNamedIn(std::string_view query);

/// For each `?`, whether it is equated with or stored in a column, whose type then decides what it is.
std::vector<bool> marksForColumnsIn(std::string_view sql);

}
