#pragma once

#include "runtime/run/fingerprint.h"
#include "runtime/tables/format_type.h"

namespace rowflow {

/// Which rows of a connection: a table, or else a query.
struct TableRequest {
    std::string schema;
    std::string table;
    std::string query;
    /// Scalars for the `?` marks of the query and then of the filter.
    std::vector<Json> parameters;
    /// A predicate in the database's own SQL: the table has only the rows that meet it.
    std::string filter;
    /// Expressions in the database's own SQL. Each is one more column, after the table's own, whose values
    /// the database computes and by which it can be asked.
    std::vector<std::string> computed;

    // For a connection that has no catalogue:

    /// The table's columns, all text: first a path in a record for each part of the key (empty where the
    /// key is only sent), then one for each field. They are named by their paths, made unique.
    std::vector<std::string> paths;
    size_t keyParts = 0;
    /// All the settings of the Lookup.
    Json settings;

    /// The order of the rows must not depend on which columns or rows are asked for. Such a table
    /// has no `filter` and nothing `computed`.
    bool inStoredOrder = false;
};

/// Those after Upsert are only for a connection that has `checkMerge`.
enum class WriteMode : uint8_t { Append, Replace, Upsert, Update, Delete, Sync, History };

struct WriteRequest {
    std::string schema;
    std::string table;
    WriteMode mode = WriteMode::Append;
    Schema columns;
    /// Positions in `columns`.
    std::vector<size_t> keys;
    /// For a history, whose last column says from when a version holds: the column that says until when.
    std::string validTo;
    /// That beginning is the present, of which a column takes as many digits as it keeps.
    bool cutsValidFrom = false;
    /// The table's columns that are wanted back. Their types are those that `checkMerge` gives.
    Schema returning;
    /// Nothing is changed, and the rows that would be are counted.
    bool onlyCounts = false;

    /// Whether the rows change the table only once all are there.
    bool merges() const { return mode > WriteMode::Upsert || onlyCounts; }
};

/// What a script of SQL statements does.
struct ScriptFacts {
    /// How many values it takes.
    size_t marks = 0;
    /// Those that it names as such, as written.
    std::vector<std::string> changedTables;
    /// It may create, alter or drop a table.
    bool changesDefinitions = false;
    bool deletesRows = false;
    /// Its server compares a text with a number as two floats, so that 7 equals '007'.
    bool comparesTextAsFloat = false;
};

/// Runs a script inside the transaction that its connection has in the run.
class ScriptRunner {
public:
    virtual ~ScriptRunner() = default;
    /// Gives the reason if the database refuses the values, and then nothing has changed.
    virtual std::optional<std::string> run(const std::vector<Json>& values) = 0;
    virtual uint64_t changedRows() const = 0;
};

/// Writes into one table, inside the transaction that its connection has in the run.
class TableWriter {
public:
    virtual ~TableWriter() = default;
    /// Called in row order. A row that the table refuses is added to `errors`.
    virtual void write(const Batch& rows, RowErrors& errors) = 0;
    /// After the last row, or with none.
    virtual void finish() = 0;
    /// As `OperatorReport::warnings`.
    virtual std::vector<std::string> warnings() const { return {}; }
};

/// What a server makes of a connection's settings. Each part can change which rows a name stands for.
struct Account {
    std::string user;
    std::string database;
    /// Where the table is or would be created; for a query, where bare names are sought first.
    std::string schema;
    /// Variables that the connection sets for its sessions, such as a tenant. Never shown.
    std::string variables;
};

/// A place with tables. Creating one touches nothing; its methods do. Any thread may use it.
class Connection {
public:
    virtual ~Connection() = default;

    /// The same for all connections that lock or replace the same thing, such as a file's real path.
    virtual std::string resource() const = 0;
    /// None where the connection is itself the one table.
    virtual std::vector<std::string> tables() const = 0;
    virtual TablePtr open(const TableRequest& request) const = 0;
    /// False for an API, whose columns are whichever paths are asked for.
    virtual bool hasCatalogue() const { return true; }

    /// Checks that the rows could be written, changing nothing.
    virtual void checkWrite(const WriteRequest& request) const;
    virtual std::unique_ptr<TableWriter> startWriting(const WriteRequest& request, RunContext& run) const;
    /// As `checkWrite`, for a request that `merges` or has `returning`. Gives the types of those columns.
    virtual Schema checkMerge(const WriteRequest& request) const;
    /// Throws FlowError if the script cannot be a part of a transaction.
    virtual ScriptFacts checkScript(const std::string& sql) const;
    virtual std::unique_ptr<ScriptRunner> startScript(const std::string& sql, RunContext& run) const;
    /// The same place, with what the run has written there so far. Null if that is nothing.
    virtual std::shared_ptr<const Connection> within(RunContext& /*run*/) const { return nullptr; }
    /// `table` is empty for a query.
    virtual Account login(const std::string& /*schema*/, const std::string& /*table*/) const { return {}; }
    /// Changes whenever the rows of the tables that it has opened do. Absent where that cannot be known.
    virtual std::optional<Fingerprint> contentStamp() const { return std::nullopt; }
};

using ConnectionPtr = std::shared_ptr<const Connection>;

/// What is behind a connection, as far as other code treats it differently.
enum class ConnectionKind : uint8_t {
    Other,
    /// It takes a query or a filter in its own language.
    Database,
    /// An HttpApi: its tables are paths under a base URL.
    WebService,
    /// One table, in the file at its setting `path`.
    File,
    /// Each of the flow's named lookups is a table.
    NamedLookups,
};

struct ConnectionType {
    std::string type;
    std::string title;
    std::string summary;
    Settings settings;
    std::function<ConnectionPtr(const Json& settings, const Environment& environment)> create;
    /// It uses only files, and contacts no server.
    bool isLocal = false;
    /// The endings of the files that it opens, such as "db".
    std::vector<std::string> fileExtensions;
    /// For a type that reads every file format: makes it anew whenever one is registered.
    ConnectionType (*forFormats)(const std::vector<FormatType>&) = nullptr;
    ConnectionKind kind = ConnectionKind::Other;
};

}
