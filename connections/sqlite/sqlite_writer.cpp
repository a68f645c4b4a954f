#include "connections/sqlite/sqlite_writer.h"

#include "connections/files/output_file.h"
#include "connections/sql/write_checks.h"
#include "connections/sqlite/sqlite_catalogue.h"
#include "connections/sqlite/sqlite_transaction.h"
#include "runtime/columns/convert.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

#include <sqlite3.h>

#include <cmath>

namespace rowflow {
namespace {

struct TargetColumn {
    std::string name;
    std::string declaration;
};

/// The table's column for each of the request's. Throws FlowError if one is missing.
std::vector<TargetColumn> targetColumns(SqliteDatabase& database, const WriteRequest& request) {
    std::vector<TargetColumn> all;
    Schema schema;
    SqliteStatement query(database, "SELECT name, type FROM pragma_table_info(?)");
    for (query.bindText(0, request.table); query.step();) {
        all.push_back({std::string(query.bytesAt(0)), std::string(query.bytesAt(1))});
        schema.push_back({all.back().name});
    }
    std::vector<TargetColumn> targets;
    for (const size_t position : targetPositions(request, schema))
        targets.push_back(all[position]);
    return targets;
}

std::string keyList(const WriteRequest& request) {
    std::string list;
    for (const size_t key : request.keys)
        list += (list.empty() ? "" : ", ") + sqlName(request.columns[key].name);
    return list;
}

std::string createSql(const WriteRequest& request) {
    std::vector<std::string> parts;
    for (const auto& [name, type] : request.columns) {
        const Type kept = type.needsTextColumn() ? Type::Text : type.whole ? Type::Int : type.type;
        parts.push_back(fmt::format("{} {}", sqlName(name), declarationFor(kept)));
    }
    if (!request.keys.empty())
        parts.push_back(fmt::format("UNIQUE ({})", keyList(request)));
    return fmt::format("CREATE TABLE {} ({})", sqlName(request.table), fmt::join(parts, ", "));
}

/// OR ABORT overrides a table's own ON CONFLICT, under which rows could vanish uncounted.
SqliteStatement prepareInsert(SqliteDatabase& database, const WriteRequest& request,
                              const std::vector<TargetColumn>& targets) {
    std::vector<std::string> names;
    std::vector<std::string> updates;
    for (size_t column = 0; column < targets.size(); ++column) {
        names.push_back(sqlName(targets[column].name));
        if (std::ranges::count(request.keys, column) == 0)
            updates.push_back(fmt::format("{0} = excluded.{0}", names.back()));
    }
    const std::string insert =
        fmt::format("INSERT OR ABORT INTO {} ({}) VALUES ({})", sqlName(request.table),
                    fmt::join(names, ", "), fmt::join(std::vector(names.size(), '?'), ", "));
    SqliteStatement plain(database, insert);
    if (request.mode != WriteMode::Upsert)
        return plain;
    try {
        return {database, fmt::format("{} ON CONFLICT ({}) DO {}{}", insert, keyList(request),
                                      updates.empty() ? "NOTHING" : "UPDATE SET ", fmt::join(updates, ", "))};
    } catch (const FlowError&) {
        throw noUniqueIndex(request, sqlName(request.table + "_keys"), sqlName(request.table),
                            keyList(request));
    }
}

/// One column of a batch, converted to what its target stores.
class BoundColumn {
public:
    BoundColumn(const ColumnPtr& source, const std::string& name, const TargetColumn& target,
                RowErrors& errors)
        : source_(source), name_(name) {
        const Type own = source->type().type;
        const Type declared = typeDeclaredBy(target.declaration).value_or(own);
        Type type = declared;
        if (isNumber(declared))
            type = own == Type::Float ? own : Type::Decimal;
        else if (isTime(declared))
            type = isTime(own) ? own : Type::Text;
        else if (isClock(declared))
            type = Type::Text;
        isReal_ = declared == Type::Float;

        // Another database's strays pass through as they came; a file's late ones are errors.
        RowErrors strays;
        values_ = convert(source, type, source->type().form == Form::Spelled ? strays : errors, name);
        if (isTime(type) || (isNumber(type) && affinityOf(target.declaration) == Affinity::Text))
            values_ = asText(values_);
    }

    void bind(SqliteStatement& statement, size_t parameter, size_t row, RowErrors& errors) const {
        if (values_->isNull(row)) {
            if (source_->isNull(row) || source_->type().form != Form::Spelled)
                statement.bindNull(parameter);
            else
                statement.bindText(parameter, source_->texts()[row]);
            return;
        }
        switch (values_->type().type) {
        case Type::Bool:
            statement.bindInt(parameter, values_->values<bool>()[row] ? 1 : 0);
            break;
        case Type::Float:
            if (std::isnan(values_->values<double>()[row]))
                errors.add(row,
                           fmt::format("SQLite cannot store the NaN in column {}. Replace it with NULLIF.",
                                       inQuotes(name_)));
            statement.bindFloat(parameter, values_->values<double>()[row]);
            break;
        case Type::Decimal:
            bindExactly(statement, parameter, row, errors);
            break;
        case Type::Bytes:
            statement.bindBytes(parameter, values_->texts()[row]);
            break;
        default:
            statement.bindText(parameter, values_->texts()[row]);
        }
    }

private:
    void bindExactly(SqliteStatement& statement, size_t parameter, size_t row, RowErrors& errors) const {
        const Decimal value = withoutTrailingZeros(values_->values<Decimal>()[row]);
        if (const auto whole = exactInt(value); whole && !isReal_) {
            statement.bindInt(parameter, *whole);
            return;
        }
        const double nearest = nearestFloat(value);
        statement.bindFloat(parameter, nearest);
        if (value.units > -powersOfTen[15] && value.units < powersOfTen[15])
            return;
        char text[maxSpelledSize];
        Decimal back{};
        if (!parseDecimal({text, writeValue(text, nearest)}, {}, back) || back.units != value.units ||
            back.scale != value.scale) {
            errors.add(
                row,
                fmt::format(
                    "{} in column {} has more digits than the table's column keeps. Round it, or declare "
                    "that column DECIMAL_TEXT.",
                    spell(*values_, row), inQuotes(name_)));
        }
    }

    ColumnPtr source_;
    ColumnPtr values_;
    const std::string& name_;
    bool isReal_;
};

class SqliteWriter : public TableWriter {
public:
    SqliteWriter(std::shared_ptr<SqliteTransaction> transaction, WriteRequest request)
        : transaction_(std::move(transaction)), request_(std::move(request)) {}

    void write(const Batch& rows, RowErrors& errors) override {
        SqliteStatement& insert = start();
        std::vector<BoundColumn> columns;
        for (size_t column = 0; column < targets_.size(); ++column)
            columns.emplace_back(rows.columns[column], request_.columns[column].name, targets_[column],
                                 errors);
        refuseNullKeys(request_, rows, errors);
        for (size_t row = 0; row < rows.rows; ++row) {
            for (size_t column = 0; column < columns.size(); ++column)
                columns[column].bind(insert, column, row, errors);
            if (!errors.has(row))
                insertRow(insert, rows, row, errors);
        }
    }

    void finish() override { start(); }

private:
    SqliteStatement& start() {
        if (insert_)
            return *insert_;
        SqliteDatabase& database = transaction_->database();
        if (!findTable(database, request_.schema, request_.table))
            database.execute(createSql(request_));
        else if (request_.mode == WriteMode::Replace)
            database.execute("DELETE FROM " + sqlName(request_.table));
        targets_ = targetColumns(database, request_);
        return insert_.emplace(prepareInsert(database, request_, targets_));
    }

    void insertRow(SqliteStatement& insert, const Batch& rows, size_t row, RowErrors& errors) {
        SqliteDatabase& database = transaction_->database();
        const int64_t changesBefore = sqlite3_total_changes64(database.handle());
        sqlite3_step(insert.handle());
        const int status = sqlite3_reset(insert.handle());
        const bool upserts = request_.mode == WriteMode::Upsert;
        if (status == SQLITE_OK && !upserts && sqlite3_total_changes64(database.handle()) == changesBefore) {
            errors.add(row, fmt::format("a trigger of table {} ignores the row ({}). Filter such rows out.",
                                        inQuotes(request_.table), describeRow(rows.columns, row)));
        }
        if (status == SQLITE_OK)
            return;
        // A trigger may have rolled the whole transaction back.
        if ((status != SQLITE_CONSTRAINT && status != SQLITE_MISMATCH) ||
            sqlite3_get_autocommit(database.handle()))
            database.fail(status);
        addRefusal(request_, rows, row, sqlite3_errmsg(database.handle()), errors);
    }

    std::shared_ptr<SqliteTransaction> transaction_;
    WriteRequest request_;
    std::vector<TargetColumn> targets_;
    std::optional<SqliteStatement> insert_;
};

}

void checkSqliteWrite(const SqliteFile& file, const WriteRequest& request) {
    if (std::error_code unreadable; !std::filesystem::exists(file.path, unreadable))
        return OutputFile::check(file.path);
    SqliteDatabase database(file.path, SqliteDatabase::Access::Read, file.patience);
    if (findTable(database, request.schema, request.table))
        inSetting("table", [&] { prepareInsert(database, request, targetColumns(database, request)); });
}

std::unique_ptr<TableWriter> startSqliteWriter(const SqliteFile& file, const WriteRequest& request,
                                               RunContext& run) {
    return std::make_unique<SqliteWriter>(SqliteTransaction::of(run, file), request);
}

}
