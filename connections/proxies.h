#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

/// Passes every call on to another table, so that a subclass overrides only what it changes.
class TableProxy : public Table {
public:
    explicit TableProxy(TablePtr inner) : inner(std::move(inner)) {}

    const Schema& schema() const override { return inner->schema(); }
    std::string title() const override { return inner->title(); }
    std::vector<std::string> decisions() const override { return inner->decisions(); }
    std::vector<std::string> omissions() const override { return inner->omissions(); }
    std::vector<std::string> warnings() const override { return inner->warnings(); }
    std::string placeOf(uint64_t rowNumber) const override { return inner->placeOf(rowNumber); }
    std::string refusalOf(size_t column) const override { return inner->refusalOf(column); }
    std::optional<uint64_t> estimatedRows() const override { return inner->estimatedRows(); }
    bool hasOwnOrder() const override { return inner->hasOwnOrder(); }
    bool canFetchBy(size_t column) const override { return inner->canFetchBy(column); }
    bool isIndexedBy(const std::vector<size_t>& keys) const override { return inner->isIndexedBy(keys); }
    size_t mostKeysPerFetch(size_t keys) const override { return inner->mostKeysPerFetch(keys); }
    uint64_t costOfKey() const override { return inner->costOfKey(); }
    bool canScan() const override { return inner->canScan(); }
    bool fetchMayHaveEffect() const override { return inner->fetchMayHaveEffect(); }
    size_t concurrency() const override { return inner->concurrency(); }

    /// The part of the inner table needs a proxy of its own.
    TablePtr narrowed(const Predicate& wanted) const override = 0;

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        return inner->scan(columns, run);
    }

    std::vector<Batch> fetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                             const std::vector<size_t>& columns, const RunContext& run) const override {
        return inner->fetch(keyColumns, keys, columns, run);
    }

    std::future<std::vector<Batch>> startFetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                                               const std::vector<size_t>& columns,
                                               std::stop_token unwanted) const override {
        return inner->startFetch(keyColumns, keys, columns, std::move(unwanted));
    }

protected:
    const TablePtr inner;
};

/// The same for a connection whose tables the subclass wraps. It cannot write.
class ConnectionProxy : public Connection {
public:
    explicit ConnectionProxy(ConnectionPtr inner) : inner(std::move(inner)) {}

    std::string resource() const override { return inner->resource(); }
    Account login(const std::string& schema, const std::string& table) const override {
        return inner->login(schema, table);
    }
    std::vector<std::string> tables() const override { return inner->tables(); }
    bool hasCatalogue() const override { return inner->hasCatalogue(); }
    Schema checkMerge(const WriteRequest& request) const override { return inner->checkMerge(request); }
    ScriptFacts checkScript(const std::string& sql) const override { return inner->checkScript(sql); }

protected:
    const ConnectionPtr inner;
};

}
