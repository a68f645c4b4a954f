#pragma once

#include "connections/odbc/module/odbc_address.h"
#include "connections/sql/session.h"

#include <QString>

#include <sqlext.h>

namespace rowflow {

/// A reading session rolls back after each statement, so that a query changes nothing whatever it says.
class OdbcSession : public Session {
public:
    OdbcSession(OdbcAddress address, std::string title, Access access);

    void start(const Statement& statement, Delivery delivery) override;
    bool read(RawRows& rows, size_t mostRows) override;
    void interrupt() override;

    std::vector<SqlColumn> describe(const Statement& query) override;
    std::vector<SqlColumn> describeTable(const TableName& table) override;
    void examineTexts(std::vector<SqlColumn>& columns, const std::vector<std::string>& expressions,
                      const Statement& source) override;

    std::vector<TableName> tables() override;
    std::vector<Index> indexes(const TableName& table) override;
    bool checkWritable(const TableName& table) override;

    void begin() override;
    void commit() override;

private:
    template <SQLSMALLINT HandleType>
    struct Free {
        void operator()(SQLHANDLE handle) const {
            if (HandleType == SQL_HANDLE_DBC) {
                SQLEndTran(HandleType, handle, SQL_ROLLBACK);
                SQLDisconnect(handle);
            }
            SQLFreeHandle(HandleType, handle);
        }
    };

    /// A parameter as the driver reads it.
    struct Bound {
        std::string bytes;
        SQLLEN size = SQL_NULL_DATA;
    };

    void chooseDialect();
    std::string declarationOf(std::initializer_list<SQLSMALLINT> types, std::string_view size);
    std::string textInfo(SQLUSMALLINT what);
    SQLUSMALLINT transactionSupport();
    SqlColumn columnAt(SQLUSMALLINT number);
    SQLSMALLINT sqlTypeOf(SQLUSMALLINT column);
    SQLLEN numberOf(SQLUSMALLINT column, SQLUSMALLINT attribute);
    std::string textOf(SQLUSMALLINT column, SQLUSMALLINT attribute);

    void prepare(const Statement& statement);
    void bind(SQLUSMALLINT number, const Parameter& parameter, Bound& bound);
    void setUpTransaction(bool scansInOrder);
    /// After the call that starts a result, whose status this is.
    void startReading(SQLRETURN status);
    void addCell(SQLUSMALLINT number, SQLSMALLINT type, RawRows& rows);
    void endStatement();
    void check(SQLRETURN status) { check(status, SQL_HANDLE_STMT, statement_.get()); }
    void check(SQLRETURN status, SQLSMALLINT handleType, SQLHANDLE handle);

    OdbcAddress address_;
    std::string title_;
    Access access_;
    std::unique_ptr<void, Free<SQL_HANDLE_ENV>> environment_;
    std::unique_ptr<void, Free<SQL_HANDLE_DBC>> connection_;
    std::unique_ptr<void, Free<SQL_HANDLE_STMT>> statement_;
    std::vector<Bound> parameters_;
    /// The C type that each column of the result is read as.
    std::vector<SQLSMALLINT> cellTypes_;
    std::string cell_;
};

/// For the driver manager's W functions, which take UTF-16 and do not write to it.
inline SQLWCHAR* wide(const QString& text) {
    return const_cast<SQLWCHAR*>(text.utf16());
}

/// What a W function wrote, up to its closing zero.
inline std::string narrow(const SQLWCHAR* text) {
    return QString::fromUtf16(reinterpret_cast<const char16_t*>(text)).toStdString();
}

}
