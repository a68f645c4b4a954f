#pragma once

#include "connections/odbc/module/odbc_address.h"
#include "connections/odbc/module/odbc_parameters.h"
#include "connections/odbc/module/odbc_product.h"
#include "connections/sql/session.h"

#include <QString>

#include <sqlext.h>

#include <bit>
#include <unordered_map>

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

    Account login() override;
    std::vector<TableName> tables() override;
    std::vector<TableName> tablesToFind(const std::string& name) override;
    std::vector<ForeignKey> foreignKeysTo(const TableName& table) override;
    std::vector<Index> indexes(const TableName& table) override;
    bool checkWritable(const TableName& table) override;

    void begin() override;
    void lockForReplace(const TableName& table) override;
    void checkCells(const Destination& destination, const Batch& cells, RowErrors& errors) override;
    void insert(const Destination& destination, const Batch& cells, std::span<const uint32_t> rows) override;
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

    /// How a column of the result is read.
    struct CellFormat {
        SQLSMALLINT cType;
        bool isExactNumber = false;
    };

    struct Diagnosis {
        std::string state;
        SQLINTEGER code = 0;
        std::string message;
    };

    using HeldCharacters = std::unordered_map<char32_t, bool>;

    bool reliesOnDriver() const { return !product_.dialect; }
    /// A session that is set up to be read-only has no need to, and would lose the warnings of its query.
    bool rollsBackReads() const { return access_ == Access::Read && !product_.sessionSetUp; }
    void chooseDialect();
    std::string declarationOf(std::initializer_list<SQLSMALLINT> types, std::string_view size);
    std::string textInfo(SQLUSMALLINT what);
    SQLUSMALLINT transactionSupport();
    bool driverHas(SQLUSMALLINT function);
    SqlColumn columnAt(SQLUSMALLINT number);
    /// The type, and the digits after the point.
    std::pair<SQLSMALLINT, SQLSMALLINT> reportedTypeOf(SQLUSMALLINT column);
    /// SQL_DECIMAL also for an exact number that the driver calls a float.
    SQLSMALLINT sqlTypeOf(SQLUSMALLINT column);
    std::optional<int> scaleOf(SQLUSMALLINT column);
    SQLLEN numberOf(SQLUSMALLINT column, SQLUSMALLINT attribute);
    std::string textOf(SQLUSMALLINT column, SQLUSMALLINT attribute);

    void findDefaultSchema();
    bool resolves(const std::string& bareName);
    /// For a bare name, every schema that has such a table.
    std::vector<std::string> schemasOf(const TableName& table);

    /// Stores the first of the rows, or all, and gives how many.
    size_t insertArray(const Destination& destination, const Batch& cells, std::span<const uint32_t> rows);
    /// Empty unless SQL Server tells it.
    std::string collationOf(const std::string& quotedTable, const std::string& column);
    /// Knows of each character of `texts` that is not in an ASCII cell whether a narrow column holds it.
    const HeldCharacters& heldCharacters(const std::string& collation, const Column& texts);

    /// None if the server refuses it, and the transaction goes on.
    std::optional<TextRows> tryToExecute(const Statement& statement);
    /// See `OdbcProduct::transactionSetUp`.
    std::string withExactCells(const Statement& query);
    void prepare(const std::string& sql);
    void prepare(const std::string& sql, const std::vector<SqlParameter>& parameters);
    void bindParameters();
    void setUpTransaction(bool scansInOrder);
    /// After the call that starts a result, whose status this is.
    void startReading(SQLRETURN status);
    void addCell(SQLUSMALLINT number, CellFormat format, RawRows& rows);
    /// A trigger's error may come only with a later result.
    void readOtherResults();
    void endStatement();

    /// The first error of the last call, or else its first warning that a value or row was lost.
    Diagnosis diagnosisOf(SQLSMALLINT handleType, SQLHANDLE handle) const;
    /// As `check`, for a call that runs a statement, whose success may have an error among its remarks.
    void checkResult(SQLRETURN status);
    void check(SQLRETURN status) { check(status, SQL_HANDLE_STMT, statement_.get()); }
    void check(SQLRETURN status, SQLSMALLINT handleType, SQLHANDLE handle);

    OdbcAddress address_;
    std::string title_;
    Access access_;
    std::unique_ptr<void, Free<SQL_HANDLE_ENV>> environment_;
    std::unique_ptr<void, Free<SQL_HANDLE_DBC>> connection_;
    std::unique_ptr<void, Free<SQL_HANDLE_STMT>> statement_;

    OdbcProduct product_;
    std::string defaultSchema_;
    bool hasBigint_ = true;
    bool hasMoreResults_ = false;
    bool takesArrays_ = true;
    /// By quoted table and then by column.
    std::map<std::string, std::map<std::string, std::string>> collations_;
    /// By collation.
    std::map<std::string, HeldCharacters> heldCharacters_;
    /// What `withExactCells` puts before and after each query; nothing if it needs no casts.
    std::map<std::string, std::pair<std::string, std::string>> castsByQuery_;

    /// What the statement handle is prepared for, if it can be run again.
    std::string preparedSql_;
    std::vector<ParameterArray> parameters_;
    std::vector<CellFormat> cellFormats_;
    std::string lastState_;
    std::string cell_;
};

/// ODBC passes a number where a pointer would go.
inline SQLPOINTER asPointer(uintptr_t number) {
    return std::bit_cast<SQLPOINTER>(number);
}

/// For the driver manager's W functions, which take UTF-16 and do not write to it.
inline SQLWCHAR* wide(const QString& text) {
    return const_cast<SQLWCHAR*>(text.utf16());
}

/// What a W function wrote, up to its closing zero.
inline std::string narrow(const SQLWCHAR* text) {
    return QString::fromUtf16(reinterpret_cast<const char16_t*>(text)).toStdString();
}

}
