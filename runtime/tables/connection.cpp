#include "runtime/tables/connection.h"

namespace rowflow {

void Connection::checkWrite(const WriteRequest&) const {
    throw FlowError("this kind of connection can only be read. Choose a database connection.");
}

std::unique_ptr<TableWriter> Connection::startWriting(const WriteRequest&, RunContext&) const {
    throw std::logic_error("startWriting() on a connection whose checkWrite() throws");
}

}
