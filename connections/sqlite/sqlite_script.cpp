#include "connections/sqlite/sqlite_script.h"

#include "connections/sql/sql_script.h"
#include "connections/sqlite/sqlite_changes.h"
#include "connections/sqlite/sqlite_parameters.h"
#include "connections/sqlite/sqlite_transaction.h"

#include <sqlite3.h>

namespace rowflow {
namespace {

SqlScript sqliteScriptOf(const std::string& sql) {
    return {sql, {.undoesCreate = true, .syntax = {.hasBacktickNames = true}}};
}

class SqliteScript : public ScriptRunner {
public:
    SqliteScript(std::shared_ptr<SqliteTransaction> transaction, const std::string& sql)
        : transaction_(std::move(transaction)), script_(sqliteScriptOf(sql)) {}

    std::optional<std::string> run(const std::vector<Json>& values) override {
        const auto turn = transaction_->takeTurn();
        SqliteDatabase& database = transaction_->database();
        uint64_t changed = 0;
        std::optional<std::string> refusal = attemptChanges(database, [&] {
            auto first = values.begin();
            for (size_t index = 0; index < script_.statements().size(); ++index) {
                const auto marks = static_cast<ptrdiff_t>(script_.statements()[index].marks);
                changed += runStatement(database, index, {first, first + marks});
                first += marks;
            }
        });
        changedRows_ += refusal ? 0 : changed;
        return refusal;
    }

    uint64_t changedRows() const override { return changedRows_; }

private:
    uint64_t runStatement(SqliteDatabase& database, size_t index, std::vector<Json> values) {
        const std::string& sql = script_.statements()[index].sql;
        // Only now, since an earlier statement may have made its tables.
        if (index == prepared_.size())
            prepared_.emplace_back(database, sql);
        SqliteStatement& statement = prepared_[index];
        if (sqlite3_bind_parameter_count(statement.handle()) != std::ssize(values))
            throw FlowError(
                "a statement has a parameter such as :name or ?1. Write a plain ? for each value.");
        if (hasNumberAsText(values))
            attemptChanges(
                database, [&] { values = typedParameters(database, sql, values); }, false);
        bindParameters(statement, values);
        return runChange(database, statement);
    }

    std::shared_ptr<SqliteTransaction> transaction_;
    SqlScript script_;
    std::vector<SqliteStatement> prepared_;
    uint64_t changedRows_ = 0;
};

}

ScriptFacts checkSqliteScript(const std::string& sql) {
    return sqliteScriptOf(sql).facts();
}

std::unique_ptr<ScriptRunner> startSqliteScript(const SqliteFile& file, const std::string& sql,
                                                RunContext& run) {
    return std::make_unique<SqliteScript>(SqliteTransaction::of(run, file), sql);
}

}
