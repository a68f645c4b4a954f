#include "connections/sql/server_script.h"

#include "connections/sql/server_transaction.h"
#include "connections/sql/sql_script.h"

namespace rowflow {
namespace {

class ServerScript : public ScriptRunner {
public:
    ServerScript(std::shared_ptr<ServerTransaction> transaction, std::string sql)
        : transaction_(std::move(transaction)), sql_(std::move(sql)) {}

    std::optional<std::string> run(const std::vector<Json>& values) override {
        std::optional<std::string> refusal;
        transaction_->use([&](Session& session) {
            if (!script_) {
                script_.emplace(sql_, session.dialect());
                if (!session.dialect().undoesCreate)
                    refuseTablesWithoutRollback(session);
                transaction_->catchUpSequences(session);
            }
            transaction_->releaseTimeZone(session);
            refusal = attempt(session, values);
        });
        return refusal;
    }

    uint64_t changedRows() const override { return changedRows_; }

private:
    void refuseTablesWithoutRollback(Session& session) {
        for (const std::string& name : script_.value().facts().changedTables) {
            const size_t dot = name.rfind('.');
            const WriteRequest request{dot == std::string::npos ? "" : name.substr(0, dot),
                                       name.substr(dot + 1)};
            if (const std::optional<TableName> table = transaction_->find(session, request))
                transaction_->catalogue(session)([&](Session& reader) { reader.checkWritable(*table); });
        }
    }

    std::optional<std::string> attempt(Session& session, const std::vector<Json>& values) {
        const uint64_t before = session.changedRows().value_or(0);
        bool hasRun = false;
        try {
            std::optional<std::string> refusal = session.attempt(SqlError::Kind::BadData, [&] {
                auto value = values.begin();
                for (const SqlScript::Part& part : script_.value().statements()) {
                    Statement statement{part.sql};
                    while (statement.parameters.size() < part.marks)
                        statement.parameters.push_back(parameterOf(*value++));
                    session.execute(statement);
                }
                hasRun = true;
            });
            changedRows_ += refusal ? 0 : session.changedRows().value_or(0) - before;
            return refusal;
        } catch (const SqlError& error) {
            // The savepoint is gone.
            if (hasRun && error.kind != SqlError::Kind::Lost)
                throw UnknownOutcome(
                    "a statement has ended the run's transaction, as a procedure with COMMIT does, so "
                    "what the run had written until then may stay. Look at the tables of {}, and take "
                    "the COMMIT out.",
                    transaction_->target());
            throw;
        }
    }

    std::shared_ptr<ServerTransaction> transaction_;
    std::string sql_;
    std::optional<SqlScript> script_;
    uint64_t changedRows_ = 0;
};

}

std::unique_ptr<ScriptRunner> startServerScript(const std::shared_ptr<SessionPool>& pool,
                                                const std::string& sql, RunContext& run) {
    return std::make_unique<ServerScript>(ServerTransaction::of(run, pool), sql);
}

}
