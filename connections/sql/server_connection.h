#pragma once

#include "connections/sql/session_pool.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// A connection to a SQL server, over the sessions that its back end opens.
class ServerConnection : public Connection {
public:
    /// `settings` include those of `sessionSettings`.
    ServerConnection(Server server, const Json& settings);

    std::string resource() const override { return pool_->server().resource; }
    std::vector<std::string> tables() const override;
    TablePtr open(const TableRequest& request) const override;
    void checkWrite(const WriteRequest& request) const override;
    std::unique_ptr<TableWriter> startWriting(const WriteRequest& request, RunContext& run) const override;

private:
    std::shared_ptr<SessionPool> pool_;
};

}
