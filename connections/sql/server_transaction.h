#pragma once

#include "connections/sql/run_sessions.h"
#include "connections/sql/sequence_follower.h"
#include "connections/sql/table_emptier.h"
#include "runtime/scheduler/writer_order.h"

#include <list>

namespace rowflow {

/// All that one run writes to one database.
class ServerTransaction : public Change, public WriterOrder {
public:
    /// The run's transaction on the pool's database, which the node that is starting joins with any request.
    static std::shared_ptr<ServerTransaction> of(RunContext& run, const std::shared_ptr<SessionPool>& pool,
                                                 const WriteRequest* request = nullptr);
    /// Sessions that read inside that transaction. Null if the run has none.
    static std::shared_ptr<SessionPool> borrow(const RunContext& run,
                                               const std::shared_ptr<SessionPool>& pool);

    ServerTransaction(std::shared_ptr<SessionPool> pool, const RunContext& run);
    ~ServerTransaction() override;

    /// Runs `step` inside the transaction, which begins on first use. Sinks on other threads wait.
    void use(const std::function<void(Session&)>& step);

    /// While the nodes start: keeps other writers, and no reader, out of the request's table if there is one.
    void lockEarly(const WriteRequest& request);

    // Inside `use`:

    /// Where CREATE TABLE is no part of the transaction, that might not see the new table.
    Catalogue catalogue(Session& session);
    /// Finds the request's table, or creates one that is gone again unless the transaction commits.
    TableName findOrCreate(Session& session, const WriteRequest& request,
                           const std::function<std::string()>& definition);
    std::optional<TableName> find(Session& session, const WriteRequest& request);
    bool hasCreated(const TableName& table) const { return std::ranges::count(newTables_, table) > 0; }
    void empty(Session& session, const TableName& table);
    SequenceFollower& followSequences(Session& session, const Destination& destination);
    /// The offset in microseconds at which instants are sent, as `ZoneRules::hold` fixes it; else 0.
    int64_t holdTimeZone(Session& session);
    void releaseTimeZone(Session& session);
    /// Before statements that may leave it to a table to number its rows.
    void catchUpSequences(Session& session);
    /// One that no other temporary table of the session has.
    std::string nameForStage() { return fmt::format("rowflow_stage_{}", ++stages_); }

    NodePairs writerOrder() override;
    Kind kind() const override { return Kind::Database; }
    std::string target() const override { return pool_->server().title; }
    void verify() override;
    void prepare() override;
    void commit() override;

private:
    struct Writer {
        size_t node;
        WriteRequest request;
    };

    void begin();
    void create(Session& session, const std::string& quotedName, const std::string& definition);
    void dropIfEmpty(const std::string& quotedName);

    std::shared_ptr<SessionPool> pool_;
    const RunContext& run_;
    std::shared_ptr<RunSessions> runSessions_;
    size_t number_ = 0;
    std::vector<Writer> writers_;
    /// How many of them `writerOrder` has seen.
    size_t orderedWriters_ = 0;
    size_t stages_ = 0;
    /// Nodes may read inside it.
    bool isRead_ = false;
    std::mutex mutex_;
    SessionPtr session_;
    /// It commits at each checkpoint of a stream, and keeps its session in between.
    bool repeats_ = false;
    SessionPtr resting_;
    bool beginsEarly_ = false;
    std::vector<TableName> newTables_;
    std::optional<TableEmptier> emptier_;
    std::list<SequenceFollower> sequences_;
    std::optional<HeldZone> heldZone_;
    /// The new tables that a rollback leaves.
    std::vector<std::string> created_;
};

}
