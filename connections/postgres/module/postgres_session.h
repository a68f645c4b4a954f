#pragma once

#include "connections/postgres/postgres_dialect.h"
#include "connections/sql/server_address.h"
#include "connections/sql/server_socket.h"

#include <libpq-fe.h>

namespace rowflow {

/// Every element is quoted, so that none is read as NULL or split.
std::string arrayLiteral(const std::vector<std::string>& texts);

/// It keeps nothing on the server between transactions, so that it also works through PgBouncer.
class PostgresSession : public Session {
public:
    PostgresSession(const ServerAddress& address, Access access);

    void start(const Statement& statement, Delivery delivery) override;
    bool read(RawRows& rows, size_t mostRows) override;
    void interrupt() override;

    std::vector<SqlColumn> describe(const Statement& query) override;
    void examineTexts(std::vector<SqlColumn>& columns, const std::vector<std::string>& expressions,
                      const Statement& source) override;
    void appendKeyCondition(Statement& statement, std::vector<KeyList> parts) const override;

    void begin() override;
    void insert(const Destination& destination, const Batch& cells, std::span<const uint32_t> rows) override;

private:
    struct Clear {
        void operator()(PGresult* result) const { PQclear(result); }
    };
    using Result = std::unique_ptr<PGresult, Clear>;

    /// Sends a statement, or with no `sql` runs the one that was prepared last.
    void send(const char* sql, const std::vector<SqlParameter>& parameters);
    void upsertEach(const Destination& destination, const Batch& cells, std::span<const uint32_t> given);
    bool readCopy(RawRows& rows, size_t mostRows);
    /// Throws unless a call of libpq gave 1.
    void check(int status);
    /// The next result. Throws if it is an error.
    Result receive();
    /// Passes over whatever is left of the statements sent.
    void settle();
    [[noreturn]] void fail(const PGresult* result);

    std::string title_;
    Access access_;
    std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
    std::shared_ptr<PGcancel> cancel_;
    std::unique_ptr<ServerSocket> socket_;
    Result result_;
    int nextRow_ = 0;
};

}
