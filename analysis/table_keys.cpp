#include "analysis/table_keys.h"

#include "analysis/request_meter.h"
#include "runtime/tables/table_scan.h"

namespace rowflow {
namespace {

class TableKeyReader {
public:
    TableKeyReader(const LookupTable& lookup, KeySides& sides, const RunContext& run)
        : lookup_(lookup), table_(*lookup.table), sides_(sides), run_(run) {}

    void readAll() {
        scanTable(table_, lookup_.columnsRead, run_, [this](const Batch& rows) { return add(rows); });
    }

    bool readSample(uint64_t mostRows) {
        fetchIncomingKeys();
        return scanTable(
            table_, lookup_.columnsRead, run_,
            [this](const Batch& rows) { return add(withKeysNumbered(rows, noRow, noRow)); }, mostRows);
    }

private:
    Completion add(Batch rows) const {
        RowErrors errors;
        for (const LookupTable::NullTest& test : lookup_.nullTests) {
            const ColumnPtr tested = test.column->evaluate(rows, errors);
            RowList kept = allRows(rows.rows);
            std::erase_if(kept, [&](uint32_t row) { return tested->isNull(row) != test.wantsNull; });
            rows = take(rows, kept);
        }
        const size_t fields = lookup_.chooser.fieldTypes().size();
        Completion then =
            sides_.addTargets(rows, std::span(lookup_.chooser.storedColumns()).first(fields), errors);
        if (!errors.empty())
            throw RunError("a key in {}: {}", table_.title(), errors.inRowOrder().front().message);
        return then;
    }

    /// The rows whose key has a number from `first` to `last` in `asked_`.
    Batch withKeysNumbered(const Batch& rows, uint32_t first, uint32_t last) const {
        RowErrors errors;
        NumberSpellings unchecked;
        const RowList numbers =
            asked_.find(printsOf(lookup_.equalMatcher.targetKeys(rows, errors, unchecked)));
        RowList kept = allRows(rows.rows);
        std::erase_if(kept, [&](uint32_t row) { return numbers[row] < first || numbers[row] > last; });
        return take(rows, kept);
    }

    void fetchIncomingKeys() {
        const KeyMatcher matcher = sides_.matcherWith({}).withEqualPartsOnly();
        const RowList all = allRows(sides_.probes()->size());
        const size_t perRequest = table_.mostKeysPerFetch(lookup_.keyColumns.size());
        for (size_t start = 0; start < all.size(); start += perRequest) {
            run_.throwIfStopping();
            RowErrors errors;
            const Keys keys = matcher.probeKeys(
                sides_.probes()->at(Rows(all).subspan(start, std::min(perRequest, all.size() - start))),
                errors);
            const auto first = static_cast<uint32_t>(asked_.size());
            const RowList numbers = asked_.add(printsOf(keys));
            RowList fresh;
            for (uint32_t row = 0; row < numbers.size(); ++row) {
                if (numbers[row] == first + fresh.size())
                    fresh.push_back(row);
            }
            if (fresh.empty())
                continue;
            // A reply may hold more than was asked for, and another reply the same rows again.
            for (const Batch& reply :
                 table_.fetch(lookup_.keyColumns, matcher.standardKeys(keys.taken(fresh)),
                              lookup_.columnsRead, run_)) {
                if (reply.rows > 0)
                    add(withKeysNumbered(spreadColumns(reply, lookup_.columnsRead, table_.schema().size()),
                                         first, noRow - 1))();
            }
        }
    }

    const LookupTable& lookup_;
    const Table& table_;
    KeySides& sides_;
    const RunContext& run_;
    KeyIndex asked_;
};

}

KeySides::Conflict conflictOf(const LookupTable& lookup) {
    const MatchChooser::Rule rule = lookup.chooser.rule();
    return rule == MatchChooser::Rule::MustAgree ? KeySides::Conflict::WhenDifferent
           : rule == MatchChooser::Rule::Error   ? KeySides::Conflict::WhenSeveral
                                                 : KeySides::Conflict::Never;
}

bool readTableKeys(const LookupTable& lookup, KeySides& sides, uint64_t mostRows, const RunContext& run) {
    TableKeyReader reader(lookup, sides, run);
    if (!lookup.keyColumns.empty() && !isApi(*lookup.table) &&
        lookup.table->estimatedRows().value_or(0) > mostRows)
        return reader.readSample(mostRows);
    reader.readAll();
    return true;
}

}
