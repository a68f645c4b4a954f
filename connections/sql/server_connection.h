#pragma once

#include "connections/back_end_module.h"
#include "connections/sql/session_pool.h"

namespace rowflow {

/// A connection to a SQL server, over the sessions that its back end opens.
class ServerConnection : public Connection {
public:
    /// `settings` include those of `sessionSettings`.
    ServerConnection(Server server, const Json& settings);
    explicit ServerConnection(std::shared_ptr<SessionPool> pool) : pool_(std::move(pool)) {}

    std::string resource() const override { return pool_->server().resource; }
    Account login(const std::string& schema, const std::string& table) const override;
    std::vector<std::string> tables() const override;
    TablePtr open(const TableRequest& request) const override;
    void checkWrite(const WriteRequest& request) const override;
    Schema checkMerge(const WriteRequest& request) const override;
    ScriptFacts checkScript(const std::string& sql) const override;
    std::unique_ptr<ScriptRunner> startScript(const std::string& sql, RunContext& run) const override;
    ConnectionPtr within(RunContext& run) const override;
    std::unique_ptr<TableWriter> startWriting(const WriteRequest& request, RunContext& run) const override;

private:
    std::shared_ptr<SessionPool> pool_;
};

template <Server (*ServerOf)(const Json& settings)>
struct ServerConnectionTo : ServerConnection {
    explicit ServerConnectionTo(const Json& settings) : ServerConnection(ServerOf(settings), settings) {}
};

}

/// Exports a module whose function `serverOf` makes a Server from the settings.
#define ROWFLOW_SQL_BACK_END(serverOf) ROWFLOW_BACK_END(rowflow::ServerConnectionTo<serverOf>)
