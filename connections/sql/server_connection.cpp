#include "connections/sql/server_connection.h"

#include "connections/sql/server_script.h"
#include "connections/sql/server_table.h"
#include "connections/sql/server_transaction.h"
#include "connections/sql/server_writer.h"
#include "connections/sql/sql_script.h"
#include "connections/sql/table_names.h"

namespace rowflow {

ServerConnection::ServerConnection(Server server, const Json& settings)
    : pool_(std::make_shared<SessionPool>(std::move(server), settings)) {}

Account ServerConnection::login(const std::string& schema, const std::string& table) const {
    Account login;
    pool_->read(nullptr, [&](Session& session) {
        login = session.login();
        if (table.empty())
            return;
        const TableNames names(session.tablesToFind(table));
        const TableName found = names.find(schema, table).value_or(names.forNew(schema, table));
        login.schema = found.schema.empty() ? login.schema : found.schema;
    });
    login.variables += pool_->server().variables;
    return login;
}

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

Schema ServerConnection::checkMerge(const WriteRequest& request) const {
    return checkServerWrite(*pool_, request);
}

ScriptFacts ServerConnection::checkScript(const std::string& sql) const {
    Dialect dialect;
    pool_->read(nullptr, [&](Session& session) { dialect = session.dialect(); });
    return SqlScript(sql, dialect).facts();
}

std::unique_ptr<ScriptRunner> ServerConnection::startScript(const std::string& sql, RunContext& run) const {
    return startServerScript(pool_, sql, run);
}

ConnectionPtr ServerConnection::within(RunContext& run) const {
    std::shared_ptr<SessionPool> borrowed = ServerTransaction::borrow(run, pool_);
    return borrowed ? std::make_shared<ServerConnection>(std::move(borrowed)) : nullptr;
}

std::unique_ptr<TableWriter> ServerConnection::startWriting(const WriteRequest& request,
                                                            RunContext& run) const {
    return startServerWriter(pool_, request, run);
}

}
