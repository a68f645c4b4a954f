#include "connections/sqlite/sqlite_writer.h"

#include "connections/sql/database_writer.h"
#include "connections/sql/write_checks.h"
#include "connections/sqlite/sqlite_catalogue.h"
#include "connections/sqlite/sqlite_insert.h"
#include "connections/sqlite/sqlite_reader.h"
#include "connections/sqlite/sqlite_stage.h"
#include "connections/sqlite/sqlite_transaction.h"
#include "connections/storage/output_file.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

#include <sqlite3.h>

namespace rowflow {
namespace {

/// The table's column for each of the request's. Throws FlowError if one is missing.
std::vector<TargetColumn> targetColumns(SqliteDatabase& database, const WriteRequest& request) {
    std::vector<TargetColumn> all;
    Schema schema;
    SqliteStatement query(database, "SELECT name, type, \"notnull\" AND NOT pk FROM pragma_table_info(?)");
    for (query.bindText(0, request.table); query.step();) {
        all.push_back({std::string(query.bytesAt(0)), std::string(query.bytesAt(1)), query.intAt(2) != 0});
        schema.push_back({all.back().name});
    }
    std::vector<TargetColumn> targets;
    for (const size_t position : targetPositions(request, schema))
        targets.push_back(all[position]);
    return targets;
}

bool isKey(const WriteRequest& request, size_t column) {
    return std::ranges::count(request.keys, column) > 0;
}

/// They leave room for later loads: numbers that a sample showed as whole may get fractions, and a file with
/// no rows calls every column text.
std::vector<TargetColumn> newColumns(const WriteRequest& request, bool hasRows) {
    std::vector<TargetColumn> columns;
    for (const auto& [name, type] : columnsOfNewTable(request)) {
        const bool isUnknown = !hasRows && type.type == Type::Text && !isKey(request, columns.size());
        const bool seemsWhole = type.type == Type::Int && type.sample.isGuess;
        const Type kept = type.needsTextColumn() ? Type::Text : seemsWhole ? Type::Decimal : type.type;
        columns.push_back({name, std::string(isUnknown ? "" : declarationFor(kept))});
    }
    return columns;
}

std::string createSql(const WriteRequest& request, const std::vector<TargetColumn>& columns) {
    std::vector<std::string> parts;
    parts.reserve(columns.size() + 1);
    for (const TargetColumn& column : columns)
        parts.push_back(fmt::format("{} {}", sqlName(column.name), column.declaration));
    if (needsUniqueKeys(request))
        parts.push_back(fmt::format("UNIQUE ({})", sqliteKeyList(request)));
    return fmt::format("CREATE TABLE {} ({})", sqlName(request.table), fmt::join(parts, ", "));
}

/// A SQL function, since SQLite's own spelling of a float has only 15 digits.
void spellExactly(sqlite3_context* context, int, sqlite3_value** arguments) {
    if (sqlite3_value_type(arguments[0]) != SQLITE_FLOAT)
        return sqlite3_result_value(context, arguments[0]);
    char text[maxSpelledSize];
    char* end = writeValue(text, sqlite3_value_double(arguments[0]));
    if (Decimal number{}; parseDecimal({text, end}, {}, number))
        end = writeValue(text, number);
    sqlite3_result_text(context, text, static_cast<int>(end - text), SQLITE_TRANSIENT);
}

class SqliteWriter : public DatabaseWriter {
public:
    SqliteWriter(SqliteFile file, std::shared_ptr<SqliteTransaction> transaction, WriteRequest request,
                 bool onStream)
        : file_(std::move(file)), transaction_(std::move(transaction)), request_(std::move(request)),
          onStream_(onStream) {
        if (request_.mode == WriteMode::Replace)
            transaction_->replaced().add(request_.table);
        else if (request_.mode != WriteMode::Sync && request_.mode != WriteMode::Delete)
            return;
        transaction_->beforeCommit([this](SqliteDatabase& database) {
            std::ranges::move(orphanWarnings(database, request_.table), std::back_inserter(warnings_));
        });
    }

    /// The lock is on the whole file, so it is not taken early for the sake of other tables.
    void lockBeforeReading(const std::vector<std::string>& sources) override {
        const auto mayReadTarget = [&](const std::string& source) {
            SqliteDatabase reader(file_.path, SqliteDatabase::Access::Read, file_.patience);
            const std::optional<std::string> target = findTable(reader, request_.schema, request_.table);
            const std::optional<std::string> table = findTable(reader, {}, source);
            return target && (!table || table == target || !describeStored(reader, *table) ||
                              !describeStored(reader, *target));
        };
        if (!transaction_->isOpen() && std::ranges::any_of(sources, mayReadTarget))
            transaction_->database();
    }

    bool hasCreatedTable() const override { return isNew_; }

    std::vector<NumberStorage> numberStorage() override {
        start(true);
        std::vector<NumberStorage> storage;
        for (const TargetColumn& target : targets_) {
            const Type own = request_.columns[storage.size()].type.type;
            const Type type = typeDeclaredBy(target.declaration).value_or(own);
            storage.push_back(isMeantForText(target.declaration) || !isNumber(type) ? NumberStorage::None
                              : type == Type::Float && !isNew_                      ? NumberStorage::Measures
                              : type == Type::Int                                   ? NumberStorage::Integers
                              : isNew_                                            ? NumberStorage::NewNumbers
                              : target.declaration.find(',') != std::string::npos ? NumberStorage::Amounts
                                                                                  : NumberStorage::Numbers);
        }
        return storage;
    }

    void write(const Batch& rows, RowErrors& errors) override {
        if (rows.rows == 0)
            return;
        const auto turn = transaction_->takeTurn();
        start(true);
        std::vector<StoredCells> cells;
        Batch stored{{}, rows.rows};
        for (size_t column = 0; column < targets_.size(); ++column) {
            cells.push_back(cellsOf(rows, column, errors));
            stored.columns.push_back(cells.back().cells());
        }
        refuseNullKeys(request_, stored, errors);
        findExistingKeys(cells);
        for (size_t row = 0; row < rows.rows; ++row) {
            if (errors.has(row))
                continue;
            if (existingKeys_ && !existingKeys_->adopt(cells, row))
                errors.add(row, fmt::format("table {} has the key of the row ({}) in several spellings. Keep "
                                            "one of those rows.",
                                            inQuotes(request_.table), describeRow(rows.columns, row)));
            else if (!request_.merges() && bindRow(rows, cells, row, errors))
                storeRow(rows, cells, row, errors);
            if ((request_.merges() || !request_.returning.empty()) && !errors.has(row))
                stageRow(cells, row, errors);
        }
        rows_ += rows.rows;
    }

    bool keepKeys(const Batch& keys) override {
        const auto turn = transaction_->takeTurn();
        start(true);
        Batch rows = spreadColumns(keys, request_.keys, targets_.size());
        // A key that its column cannot hold is that of no row.
        RowErrors unfit;
        std::vector<StoredCells> cells;
        for (size_t column = 0; column < targets_.size(); ++column) {
            if (!rows.columns[column])
                rows.columns[column] = makeNullColumn(request_.columns[column].type, rows.rows);
            cells.push_back(cellsOf(rows, column, unfit));
        }
        findExistingKeys(cells);
        for (size_t row = 0; row < rows.rows; ++row) {
            if (unfit.has(row))
                continue;
            if (existingKeys_)
                existingKeys_->adopt(cells, row);
            if (bindToStage(cells, row, unfit))
                stage().add(nextKeptKey_--);
        }
        return unfit.empty() && std::ranges::none_of(request_.keys, [&](size_t key) {
                   return cells[key].cells()->hasNulls();
               });
    }

    Settlement settle(const SettleOptions& options) override {
        const auto turn = transaction_->takeTurn();
        start(false);
        Settlement settlement = stage_ || request_.mode == WriteMode::Sync
                                    ? stage().settle(rows_, staged_, options)
                                    : Settlement();
        stage_.reset();
        rows_ = staged_ = 0;
        return settlement;
    }

    void finish() override { start(false); }
    std::vector<std::string> warnings() const override { return warnings_; }

private:
    void start(bool hasRows) {
        // A stream's transaction begins again after each checkpoint.
        SqliteDatabase& database = transaction_->database();
        if (!targets_.empty())
            return;
        if (request_.mode == WriteMode::Replace)
            transaction_->replaced().empty(database, request_.table);
        if (request_.columns.empty())
            return;
        isNew_ = !findTable(database, request_.schema, request_.table);
        if (isNew_) {
            refuseMissingTable(request_);
            database.execute(createSql(request_, newColumns(request_, hasRows)));
        }
        if (isNew_ && request_.mode == WriteMode::History)
            database.execute(fmt::format("CREATE INDEX {} ON {} ({})", sqlName(request_.table + " versions"),
                                         sqlName(request_.table), sqliteKeyList(request_)));
        targets_ = targetColumns(database, request_);
        if (!request_.merges())
            insert_ = std::make_unique<SqliteInsert>(database, request_, targets_);
    }

    void findExistingKeys(std::span<const StoredCells> cells) {
        if (!existingKeys_ && !isNew_ && !request_.keys.empty())
            existingKeys_.emplace(transaction_->database(), request_, targets_, cells);
    }

    SqliteStage& stage() {
        return stage_ ? *stage_
                      : stage_.emplace(transaction_->database(), transaction_->nameForStage(), request_,
                                       targets_);
    }

    bool bindToStage(std::span<const StoredCells> cells, size_t row, RowErrors& errors) {
        for (size_t column = 0; column < cells.size(); ++column) {
            if (!cells[column].bind(stage().statement(), column, row)) {
                errors.add(row, cells[column].whyAltered(row));
                return false;
            }
        }
        return true;
    }

    void stageRow(std::span<const StoredCells> cells, size_t row, RowErrors& errors) {
        if (!request_.keys.empty() && !bindToStage(cells, row, errors))
            return;
        stage().add(static_cast<int64_t>(rows_ + row));
        ++staged_;
    }

    StoredCells cellsOf(const Batch& rows, size_t column, RowErrors& errors) const {
        return {rows.columns[column], request_.columns[column].name, targets_[column], errors};
    }

    bool bindRow(const Batch& rows, std::vector<StoredCells>& cells, size_t row, RowErrors& errors) {
        for (size_t column = 0; column < cells.size(); ++column) {
            if (cells[column].bind(insert_->statement(), column, row))
                continue;
            if (!canBecomeText(column)) {
                errors.add(row, cells[column].whyAltered(row));
                return false;
            }
            makeText(column, spell(*rows.columns[column], row));
            cells[column] = cellsOf(rows, column, errors);
            return bindRow(rows, cells, row, errors);
        }
        return true;
    }

    /// Nothing depends on a table before its first commit. As text, a key of 2.5 would differ from 2.50.
    bool canBecomeText(size_t column) const {
        return isNew_ && !onStream_ && !isKey(request_, column) &&
               targets_[column].declaration == declarationFor(Type::Decimal);
    }

    /// SQLite cannot change the type of a column, so the table is made again.
    void makeText(size_t column, std::string_view longNumber) {
        SqliteDatabase& database = transaction_->database();
        insert_.reset();
        targets_[column].declaration = "DECIMAL_TEXT";
        std::vector<std::string> values;
        values.reserve(targets_.size());
        for (const TargetColumn& target : targets_)
            values.push_back(sqlName(target.name));
        values[column] = fmt::format("rowflow_spell({})", values[column]);
        sqlite3_create_function(database.handle(), "rowflow_spell", 1, SQLITE_UTF8, nullptr, spellExactly,
                                nullptr, nullptr);
        const std::string table = sqlName(request_.table);
        const std::string copy = sqlName("rowflow copy of " + request_.table);
        database.execute(fmt::format("CREATE TABLE {} AS SELECT {} FROM {} NOT INDEXED", copy,
                                     fmt::join(values, ", "), table));
        database.execute("DROP TABLE " + table);
        database.execute(createSql(request_, targets_));
        database.execute(fmt::format("INSERT INTO {} SELECT * FROM {}", table, copy));
        database.execute("DROP TABLE " + copy);
        insert_ = std::make_unique<SqliteInsert>(database, request_, targets_);
        warnings_.push_back(fmt::format(
            "the new table {} keeps column {} as text (DECIMAL_TEXT), since {} has more digits than SQLite's "
            "numbers. Your own SQL will compare it as text; to have numbers, ROUND the column.",
            inQuotes(request_.table), inQuotes(targets_[column].name), longNumber));
    }

    void storeRow(const Batch& rows, std::span<const StoredCells> cells, size_t row, RowErrors& errors) {
        const SqliteInsert::Outcome outcome = insert_->store(cells, row);
        if (outcome == SqliteInsert::Outcome::Refused)
            addRefusal(request_, rows, row, insert_->reason(), errors);
        else if (outcome == SqliteInsert::Outcome::Ignored)
            errors.add(row,
                       fmt::format("a trigger of table {} ignores the row ({}). Filter such rows out, or "
                                   "wire the \"error\" port.",
                                   inQuotes(request_.table), describeRow(rows.columns, row)));
    }

    SqliteFile file_;
    std::shared_ptr<SqliteTransaction> transaction_;
    WriteRequest request_;
    bool onStream_;
    bool isNew_ = false;
    std::vector<TargetColumn> targets_;
    std::unique_ptr<SqliteInsert> insert_;
    std::optional<ExistingKeys> existingKeys_;
    std::optional<SqliteStage> stage_;
    // Since it last settled.
    uint64_t rows_ = 0;
    uint64_t staged_ = 0;
    int64_t nextKeptKey_ = firstKeptKey;
    std::vector<std::string> warnings_;
};

}

Schema checkSqliteWrite(const SqliteFile& file, const WriteRequest& request) {
    std::optional<SqliteReader> reader;
    if (std::error_code unreadable; std::filesystem::exists(file.path, unreadable))
        reader.emplace(file);
    else
        OutputFile::check(file.path);
    if (!reader || !findTable(reader->database(), request.schema, request.table)) {
        refuseMissingTable(request);
        return {};
    }
    return inSetting("table", [&] {
        SqliteDatabase& database = reader->database();
        const std::vector<TargetColumn> targets = targetColumns(database, request);
        if (!request.merges() && !targets.empty())
            const SqliteInsert checked(database, request, targets);
        return request.merges() || !request.returning.empty() ? checkSqliteStage(database, request)
                                                              : Schema();
    });
}

std::unique_ptr<TableWriter> startSqliteWriter(const SqliteFile& file, const WriteRequest& request,
                                               RunContext& run) {
    return std::make_unique<SqliteWriter>(file, SqliteTransaction::of(run, file), request, run.onStream);
}

}
