#include "runtime/tables/connection.h"

namespace rowflow {

void Connection::checkWrite(const WriteRequest&) const {
    throw FlowError("this kind of connection can only be read. Choose a database connection.");
}

std::unique_ptr<TableWriter> Connection::startWriting(const WriteRequest&, RunContext&) const {
    throw std::logic_error("startWriting() on a connection whose checkWrite() throws");
}

Schema Connection::checkMerge(const WriteRequest&) const {
    throw FlowError("this needs a SQL database. Choose such a connection.");
}

ScriptFacts Connection::checkScript(const std::string&) const {
    throw FlowError("this kind of connection runs no statements. Choose a SQL database.");
}

std::unique_ptr<ScriptRunner> Connection::startScript(const std::string&, RunContext&) const {
    throw std::logic_error("startScript() on a connection whose checkScript() throws");
}

}
