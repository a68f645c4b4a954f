#include "connections/sql/server_connection.h"

#include "connections/sql/server_table.h"
#include "connections/sql/server_writer.h"
#include "connections/sql/table_names.h"

namespace rowflow {

ServerConnection::ServerConnection(Server server, const Json& settings)
    : pool_(std::make_shared<SessionPool>(std::move(server), settings)) {}

std::vector<std::string> ServerConnection::tables() const {
    std::vector<std::string> names;
    pool_->read(nullptr, [&](Session& session) { names = TableNames(session.tables()).listed(); });
    return names;
}

TablePtr ServerConnection::open(const TableRequest& request) const {
    return openServerTable(pool_, request);
}

void ServerConnection::checkWrite(const WriteRequest& request) const {
    checkServerWrite(*pool_, request);
}

std::unique_ptr<TableWriter> ServerConnection::startWriting(const WriteRequest& request,
                                                            RunContext& run) const {
    return startServerWriter(pool_, request, run);
}

}
