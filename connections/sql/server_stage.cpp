#include "connections/sql/server_stage.h"

#include "connections/sql/write_checks.h"
#include "runtime/columns/convert.h"

namespace rowflow {
namespace {

class ServerMergeDatabase final : public MergeDatabase {
public:
    ServerMergeDatabase(Session& session, const ServerTarget& target, const WriteRequest& request)
        : session_(session), target_(target), request_(request) {}

    Session::TextRows query(const std::string& sql) override { return session_.execute({sql}); }

    uint64_t change(const std::string& sql) override {
        const uint64_t before = session_.changedRows().value_or(0);
        session_.execute({sql});
        return session_.changedRows().value_or(0) - before;
    }

    std::optional<std::string> attempt(const std::function<void()>& step) override {
        return session_.attempt(SqlError::Kind::BadData, step);
    }

    std::unique_ptr<Spool> readReturned(const std::string& sql) override {
        std::unique_ptr<Spool> spool = emptyReturned(request_);
        session_.readWithin([&] {
            session_.start({sql}, Session::Delivery::Streamed);
            for (bool more = true; more;) {
                RawRows raw;
                more = session_.read(raw, Tuning::defaultBatchRows);
                const auto numbers = makeColumn({Type::Int}, raw.rows);
                for (size_t row = 0; row < raw.rows; ++row) {
                    const RawRows::Cell cell = raw.cells[row * raw.width()];
                    numbers->values<int64_t>()[row] = std::stoll(raw.bytes.substr(cell.start, cell.size));
                }
                if (raw.rows > 0)
                    spool->append(spool->pack(returnedRows(numbers, std::move(raw), target_, 1)));
            }
        });
        return spool;
    }

private:
    Session& session_;
    const ServerTarget& target_;
    const WriteRequest& request_;
};

/// A collation or a type's own equality would miss a change of letter case, and some types have none.
std::string differenceIn(const SqlColumn& column, const std::string& name, const Dialect& dialect) {
    const bool isText = column.type == Type::Text || column.type == Type::Json;
    const auto side = [&](std::string_view table) {
        const std::string value = fmt::format("{}.{}", table, name);
        return isText ? fmt::format(fmt::runtime(dialect.conditions.exactTextSql), value) : value;
    };
    return fmt::format(fmt::runtime(dialect.staging->differsSql), side("t"), side("s"));
}

}

ServerStage::ServerStage(Session& session, std::string name, const ServerTarget& target,
                         const WriteRequest& request)
    : target_(target),
      request_(request), destination_{std::move(name), target.destination.columns, {}, true} {
    if (request_.keys.empty())
        request_.keys = target.returnKeys;
    Destination keyed = target.destination;
    keyed.keys = request_.keys;
    session.execute({session.dialect().staging->createSql(destination_.table, keyed, session.dialect())});
    destination_.columns.push_back({std::string(stageRowColumn), Type::Int});
}

Destination ServerStage::keysDestination() const {
    Destination keys{destination_.table, {}, {}, true};
    for (const size_t key : request_.keys)
        keys.columns.push_back(destination_.columns[key]);
    keys.columns.push_back(destination_.columns.back());
    return keys;
}

MergeTables ServerStage::tables(const Dialect& dialect) const {
    const Type endType = target_.validTo.type;
    MergeTables tables{.table = target_.destination.table,
                       .stage = destination_.table,
                       .returned = selectedFromTable(target_.returned, dialect),
                       .validTo = dialect.quoted(target_.validTo.name),
                       // MySQL's instants end in 2038.
                       .hasLastDate = isTime(endType) && !(endType == Type::Instant && dialect.zones),
                       .hasUniqueKeys = target_.hasUniqueKeys,
                       .mayDropRows = target_.destination.rules != RowRules::None,
                       .joinsToChange = dialect.staging->joinsToChange,
                       .insertOption = dialect.writing.insertOption,
                       .indexRowsSql = fmt::format(fmt::runtime(dialect.staging->indexRowsSql),
                                                   destination_.table, stageRowColumn)};
    for (const SqlColumn& column : target_.destination.columns) {
        const std::string name = dialect.quoted(column.name);
        const bool mayCollide = dialect.writing.isSameTextKey && column.isString;
        tables.columns.push_back({name, differenceIn(column, name, dialect),
                                  mayCollide ? dialect.writing.isSameTextKey("t." + name, "s." + name) : ""});
    }
    for (const std::string& name : target_.otherColumns)
        tables.otherColumns.push_back(dialect.quoted(name));
    return tables;
}

Settlement ServerStage::settle(Session& session, uint64_t rows, uint64_t staged,
                               const SettleOptions& options) const {
    const Dialect& dialect = session.dialect();
    if (const std::string& sql = dialect.staging->analyseSql; !sql.empty()) {
        std::vector<std::string> joined{std::string(stageRowColumn)};
        for (const size_t key : request_.keys)
            joined.push_back(dialect.quoted(destination_.columns[key].name));
        session.execute({fmt::format(fmt::runtime(sql), destination_.table, fmt::join(joined, ", "))});
    }
    ServerMergeDatabase database(session, target_, request_);
    MergeTables both = tables(dialect);
    for (const ForeignKey& key : target_.foreignKeys) {
        both.refersToItself = both.refersToItself || session.quoted(key.table) == both.table;
        if (key.action.empty() || key.columns.empty())
            continue;
        both.cascades.push_back({session.quoted(key.table), key.action});
        for (size_t part = 0; part < key.columns.size(); ++part)
            both.cascades.back().columns.emplace_back(dialect.quoted(key.columns[part]),
                                                      dialect.quoted(key.referenced[part]));
    }
    if (request_.merges() && (!both.hasUniqueKeys || request_.mode == WriteMode::History))
        both.isQuickToScan =
            session.estimateRows({"SELECT * FROM " + both.table}, nullptr).value_or(UINT64_MAX) / 3 < staged;
    Settlement settlement = mergeStage(database, both, request_, rows, staged, options);
    session.execute({dialect.staging->dropSql + destination_.table});
    return settlement;
}

std::vector<std::string> selectedFromTable(const std::vector<SqlColumn>& columns, const Dialect& dialect) {
    std::vector<std::string> selected;
    for (const SqlColumn& column : columns) {
        const std::string name = "t." + dialect.quoted(column.name);
        selected.push_back(column.needsCast ? fmt::format("CAST({} AS BINARY)", name) : name);
    }
    return selected;
}

Batch returnedRows(ColumnPtr numbers, RawRows raw, const ServerTarget& target, size_t first) {
    std::vector<CellSource> sources;
    for (const SqlColumn& column : target.returned)
        sources.push_back({first + sources.size(), &column});
    Batch rows = decodeRows(std::move(raw), sources, "table " + target.destination.table);
    rows.columns.insert(rows.columns.begin(), std::move(numbers));
    return rows;
}

}
