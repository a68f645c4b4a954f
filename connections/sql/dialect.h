#pragma once

#include "connections/sql/sql_error.h"
#include "connections/sql/statement.h"
#include "connections/sql/table_facts.h"
#include "runtime/columns/batch.h"

#include <array>
#include <functional>

namespace rowflow {

class Session;
struct Dialect;
struct Replacement;

enum class Access : uint8_t { Read, Write };

/// What decides where a comment, a string or a quoted name ends.
struct SqlSyntax {
    bool hasHashComments = false;
    /// "--" starts a comment only before a space.
    bool dashesNeedSpace = false;
    bool nestsComments = false;
    bool hasBackslashEscapes = false;
    /// As in E'a\nb'.
    bool hasEscapeStrings = false;
    bool hasDollarQuotes = false;
    bool hasBacktickNames = false;
    bool hasBracketNames = true;
    /// "??" stands for an operator's question mark.
    bool escapesMarks = false;
};

/// What it takes to leave rows out on the server just as Rowflow would.
struct ConditionRules {
    /// A condition for the values that Rowflow's type lacks, apart from long decimals; empty if there are
    /// none. Unset, the server is asked only for the rows since a bookmark.
    std::string (*strays)(const SqlColumn& column, const std::string& name) = nullptr;
    /// With {} for a text, which it makes compare by its bytes, as a value of `exactTextType`.
    std::string exactTextSql;
    Type exactTextType = Type::Text;
    /// The type in a CAST to text.
    std::string textCast;
    /// Only such values as a zero date lie before it. Empty where times are not compared on the server.
    std::string earliestInstant;
    /// A driver may give an integer with zeros in front.
    bool padsIntegers = false;
    /// The session's own key condition may compare only the starts of long keys.
    bool shortensKeys = false;
};

/// How to read a server's catalogue. Where a member is unset, only a driver can tell, or nothing is known.
/// The queries about a table take its schema and its name.
struct CatalogueRules {
    /// The user, the database and the schema.
    std::string loginSql;
    /// The schema, the name, and "1" if the name alone finds it.
    std::string tablesSql;
    /// As `Session::indexesFrom` takes them.
    std::string indexesSql;
    /// A row for each part of a key: its name, schema, table, column, the column referred to, and the rule. A
    /// table that inherits has a key with no name.
    std::string foreignKeysSql;
    /// The columns in which the server would store the current time for a NULL.
    std::string stampedColumnsSql;
    /// The column whose numbers LAST_INSERT_ID() tells of. Empty for a server that has RETURNING.
    std::string numberedColumnSql;
    /// As in SessionId.
    std::string idSql;
    /// Takes the number of a session that waits.
    std::string (*blockersSql)(Session&) = nullptr;

    // As the methods of Session.
    std::optional<uint64_t> (*estimateRows)(Session&, const Statement& query,
                                            const TableName* table) = nullptr;
    std::optional<StoredOrder> (*storedOrder)(Session&, const TableName&) = nullptr;
    RowRules (*rowRules)(Session&, const TableName&) = nullptr;
    bool (*checkWritable)(Session&, const TableName&) = nullptr;
    void (*addLimits)(Session&, const TableName&, std::vector<SqlColumn>&) = nullptr;
};

/// How to write to a server. Each {} stands for a quoted table.
struct WriteRules {
    /// What goes before the VALUES of an INSERT.
    std::string insertOption;
    /// What goes after them, for a destination with keys. Unset, an upsert seeks each row first.
    std::string (*upsertClause)(const Destination&, const Dialect&) = nullptr;
    /// That clause would overwrite a row that clashes on any unique index.
    bool upsertsOnAnyIndex = false;
    /// One statement may not change a row twice.
    bool changesRowOnce = false;
    /// Where a collation equates more than Rowflow does: a condition that two equal texts are the same key,
    /// and the words with which the server fails `upsertClause` if they are not.
    std::string (*isSameTextKey)(std::string_view first, std::string_view second) = nullptr;
    std::string collisionReason;
    /// Calls `store`, and throws an SqlError of the kind BadData if the server would alter a value or leave a
    /// row out.
    void (*storeExactly)(Session&, const Destination&, const Batch& cells, std::span<const uint32_t> rows,
                         const std::function<void()>& store) = nullptr;
    /// Moves the sequence {0} past the numbers from {1} to {2}.
    std::string catchUpSql;
    /// Checks any deferred constraints, and shows that the connection is alive.
    std::string prepareSql;
    /// Has the next transaction see what others commit meanwhile, such as its own new tables.
    std::string freshReadsSql;

    /// What ends a SELECT whose rows are about to be changed.
    std::string rowLock;
    /// What ends a SELECT of one row that must stay as it is. Empty where there is no LIMIT.
    std::string firstRowClause;
    /// As the method of Session. It keeps no reader out.
    void (*lockForReplace)(Session&, const TableName&) = nullptr;
    /// Where that keeps out only other replaces: locks the rows of {} and the gaps between them.
    std::string lockRowsSql;
    /// No foreign key can be deferred until the new rows are there.
    bool checksKeysAtOnce = false;
    /// Throws RunError if another table would change, or if rows stay. Unset, a plain DELETE does.
    void (*deleteOldRows)(Session&, const Replacement&) = nullptr;
    /// Keeps others from adding rows to a table that is about to be dropped.
    void (*lockToDrop)(Session&, const std::string& quotedTable) = nullptr;
};

/// How to make and use the stage of a Merge.
struct StagingRules {
    /// With the columns of the destination, and that for the numbers of the rows.
    std::string (*createSql)(const std::string& stage, const Destination&, const Dialect&);
    /// What goes before its name.
    std::string dropSql;
    /// With {} for two values.
    std::string differsSql;
    /// With {} for the stage and for some of its columns. Empty where the server needs none.
    std::string analyseSql;
    std::string indexRowsSql;
    /// As in MergeTables.
    bool joinsToChange = false;
};

struct HeldZone {
    /// Gives the session its own zone back.
    Statement restore;
    /// In microseconds.
    int64_t offset;
};

/// For a server that spells an instant in the session's zone and without an offset.
struct ZoneRules {
    std::string useServersSql;
    std::string useUtcSql;
    /// Gives "0" if the session's clock is UTC's.
    std::string offsetSql;
    /// Holds the session's zone at its present offset, so that no hour comes twice.
    HeldZone (*hold)(Session&);
    /// Gives what brings the session back to its present zone.
    Statement (*restorer)(Session&);
};

/// How one family of servers differs, over whichever client library. Each lives in the folder of its back
/// end. The defaults are the standard's, and promise nothing more.
struct Dialect {
    std::string nameQuote = "\"";
    /// In bytes, where the server would cut a longer name and not refuse it.
    std::optional<size_t> longestName;
    /// The most parameters that one statement should have.
    size_t mostParameters = 1000;
    /// For a new table's columns, by Type. Empty where the server has no such type.
    std::array<std::string, 12> declarations;
    /// For text and bytes in a unique key.
    std::string keyTextDeclaration;
    std::string keyBytesDeclaration;
    /// Db2 takes no unique key that may be NULL.
    std::string keyConstraint = " NOT NULL";
    std::string tableOptions;
    /// What follows a SELECT list that needs no table, such as " FROM DUAL".
    std::string fromNoTable;
    /// What follows a table's name so that no index is used.
    std::string noIndexHint;
    /// What follows the time of an instant in UTC.
    std::string utcSuffix;
    /// Whether a rollback undoes CREATE TABLE.
    bool undoesCreate = false;
    /// It compares a text with a number as two floats.
    bool comparesTextAsFloat = false;
    bool hasSavepoints = false;
    /// As in (a, b) IN ((1, 2)).
    bool hasRowValues = false;
    /// A query keeps its ORDER BY inside another.
    bool keepsInnerOrder = false;
    /// Whether a column can hold a text that is no value of its type to Rowflow, such as a zero date.
    bool (*holdsOddValue)(Type type, std::string_view text) = [](Type, std::string_view) { return false; };
    /// As the method of Session.
    std::vector<std::string> (*queryWarnings)(Session&) = nullptr;

    SqlSyntax syntax;
    ConditionRules conditions;
    CatalogueRules catalogue;
    WriteRules writing;
    std::optional<StagingRules> staging;
    std::optional<ZoneRules> zones;

    std::string quoted(std::string_view name) const;
};

/// For a `holdsOddValue`: whether it is digits with perhaps a point, even more than a decimal has.
bool isPlainNumber(std::string_view text);

}
