#pragma once

#include "connections/sql/session_pool.h"
#include "runtime/columns/row_errors.h"

namespace rowflow {

/// All that one run writes to one database.
class ServerTransaction : public Change {
public:
    /// The run's transaction on the pool's database.
    static std::shared_ptr<ServerTransaction> of(RunContext& run, const std::shared_ptr<SessionPool>& pool);

    ServerTransaction(std::shared_ptr<SessionPool> pool, const RunContext& run)
        : pool_(std::move(pool)), run_(run) {}
    ~ServerTransaction() override;

    /// Runs `step` inside the transaction, which begins on first use. Sinks on other threads wait.
    void use(const std::function<void(Session&)>& step);

    /// Inside `use`: creates a table that is gone again unless the transaction commits.
    void createTable(Session& session, const std::string& quotedName, const std::string& definition);
    /// Inside `use`: MySQL pads a decimal to its column's scale. So a new table's columns start with the
    /// widest scale, and after the commit get the widest that `noteScales` has seen in them. On a stream
    /// they stay wide, for the values to come.
    void narrowAfterCommit(const Destination& created, const Dialect& dialect);
    void noteScales(const Destination& destination, const Batch& cells, const RowErrors& refused);

    Kind kind() const override { return Kind::Database; }
    std::string target() const override { return pool_->server().title; }
    void prepare() override;
    void commit() override;

private:
    struct NewDecimal {
        std::string quotedName;
        size_t scale = 0;
    };

    void begin();
    /// On a session of its own, since it would commit the transaction. It is not interrupted, so that its
    /// outcome is known.
    void define(const std::string& sql);
    void defineIfPossible(const std::string& sql);

    std::shared_ptr<SessionPool> pool_;
    const RunContext& run_;
    std::mutex mutex_;
    SessionPtr session_;
    /// It commits at each checkpoint of a stream, and keeps its session in between.
    bool repeats_ = false;
    SessionPtr resting_;
    /// By quoted table and then by column.
    std::map<std::string, std::map<std::string, NewDecimal>> newDecimals_;
    std::vector<std::string> afterRollback_;
};

}
