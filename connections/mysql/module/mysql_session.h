#pragma once

#include "connections/mysql/mysql_dialect.h"
#include "connections/sql/server_address.h"
#include "connections/sql/server_socket.h"

#include <mysql.h>

namespace rowflow {

/// Rows come through prepared statements, since the text protocol rounds a FLOAT to six digits.
class MysqlSession : public Session {
public:
    MysqlSession(ServerAddress address, Access access);
    ~MysqlSession() override;

    void start(const Statement& statement, Delivery delivery) override;
    bool read(RawRows& rows, size_t mostRows) override;
    void interrupt() override;

    std::vector<SqlColumn> describe(const Statement& query) override;
    void examineTexts(std::vector<SqlColumn>& columns, const std::vector<std::string>& expressions,
                      const Statement& source) override;
    void appendKeyCondition(Statement& statement, std::vector<KeyList> parts) const override;

    void begin() override { execute({"START TRANSACTION"}); }

private:
    using Result = std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)>;

    /// Where the library puts one cell of each row.
    struct Slot {
        enum_field_types fieldType;
        std::string buffer;
        unsigned long size = 0;
        my_bool isNull = 0;
    };

    std::vector<SqlColumn> columnsOf(const std::string& sql);
    std::string withLiterals(const Statement& query) const;
    void prepare(const std::string& sql);
    Result metadata() const { return {mysql_stmt_result_metadata(statement_.get()), mysql_free_result}; }
    void bindAndExecute(const std::vector<SqlParameter>& parameters);
    void bindSlots();
    void addCell(unsigned column, RawRows& rows);
    bool readPlain(RawRows& rows);
    void countChanges(uint64_t rows);
    void refuseIfAltered();
    [[noreturn]] void fail(unsigned code, const char* state, const char* reason) const;
    void check(int status) const;

    ServerAddress address_;
    Access access_;
    std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection_;
    std::unique_ptr<ServerSocket> socket_;
    unsigned long id_ = 0;
    size_t mostPacketBytes_ = std::numeric_limits<size_t>::max();
    std::unique_ptr<MYSQL_STMT, my_bool (*)(MYSQL_STMT*)> statement_{nullptr, mysql_stmt_close};
    std::string preparedSql_;
    /// The statement under way was not prepared.
    bool isPlain_ = false;
    bool hasRowsLeft_ = false;
    std::vector<Slot> slots_;
    std::vector<MYSQL_BIND> slotBindings_;
};

}
