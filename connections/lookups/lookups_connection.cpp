#include "runtime/lookups/named_lookups.h"
#include "runtime/tables/connection.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

class EntryScan : public Scan {
public:
    EntryScan(Batch entries, size_t batchRows) : entries_(std::move(entries)), batchRows_(batchRows) {}

    Task next() override {
        if (given_ == entries_.rows)
            return {};
        const size_t first = given_;
        given_ = std::min(given_ + batchRows_, entries_.rows);
        return [this, first, count = given_ - first] { return ScanResult{slice(entries_, first, count)}; };
    }

    std::optional<double> progress() const override {
        return static_cast<double>(given_) / static_cast<double>(std::max<size_t>(entries_.rows, 1));
    }

private:
    Batch entries_;
    size_t batchRows_;
    size_t given_ = 0;
};

class EntryTable : public Table {
public:
    EntryTable(std::string name, NamedLookup lookup) : name_(std::move(name)), lookup_(std::move(lookup)) {}

    const Schema& schema() const override { return schema_; }
    std::string title() const override { return "the named lookup " + inQuotes(name_); }
    std::string placeOf(uint64_t rowNumber) const override { return fmt::format("entry {}", rowNumber + 1); }
    std::optional<uint64_t> estimatedRows() const override { return lookup_.current()->entries().rows; }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        return std::make_unique<EntryScan>(withColumns(lookup_.current()->entries(), columns),
                                           run.tuning.batchRows);
    }

private:
    std::string name_;
    NamedLookup lookup_;
    Schema schema_{{"k", {Type::Text}}, {"v", {Type::Text}}};
};

class LookupsConnection : public Connection {
public:
    explicit LookupsConnection(const NamedLookups& lookups) : lookups_(lookups) {}

    std::string resource() const override { return "the named lookups"; }
    std::vector<std::string> tables() const override { return lookups_.names(); }

    TablePtr open(const TableRequest& request) const override {
        if (!request.query.empty())
            throw SettingError("query", "named lookups cannot be queried. Give one's name as the \"table\".");
        if (!request.computed.empty())
            throw SettingError(
                "keys", "a named lookup has no server to evaluate anything. Remove \"evaluateOnServer\".");
        if (request.table.empty())
            throw FlowError("give the name of a named lookup. {}", suggestName("", tables()));
        return std::make_shared<EntryTable>(request.table, lookups_.get(request.table));
    }

private:
    const NamedLookups& lookups_;
};

}

ConnectionType lookupsConnectionType() {
    return {.type = "lookups",
            .title = "Named lookups",
            .summary = "Each of the flow's named lookups as a table with the columns `k` and `v`.",
            .create =
                [](const Json&, const Environment& environment) {
                    if (!environment.lookups)
                        throw FlowError("there are no named lookups here.");
                    return std::make_shared<LookupsConnection>(*environment.lookups);
                },
            .isLocal = true,
            .kind = ConnectionKind::NamedLookups};
}

}
