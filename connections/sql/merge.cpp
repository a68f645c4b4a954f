#include "connections/sql/merge.h"

#include "connections/sql/sql_error.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

class Merge {
public:
    Merge(MergeDatabase& database, const MergeTables& tables, const WriteRequest& request,
          const SettleOptions& options)
        : database_(database), tables_(tables), request_(request), options_(options) {
        std::vector<std::string> differences;
        for (size_t column = 0; column < tables.columns.size(); ++column) {
            const bool isValidFrom = isHistory() && column + 1 == tables.columns.size();
            if (isValidFrom || std::ranges::count(request.keys, column) > 0)
                continue;
            differences.push_back(tables.columns[column].differs);
            values_.push_back(tables.columns[column].name);
        }
        differs_ = differences.empty() ? "1 = 0" : fmt::format("({})", fmt::join(differences, " OR "));
        match_ = hasKeyOfStage("t") + (isHistory() ? " AND " + isOpen("t") : "");
    }

    Settlement run(uint64_t rows, uint64_t staged) {
        if (request_.mode == WriteMode::Delete)
            readReturned();
        if (request_.merges())
            change(rows, staged);
        if (request_.mode != WriteMode::Delete && !hasFailed())
            readReturned();
        return std::move(result_);
    }

private:
    using Reason = std::shared_ptr<const std::string>;

    /// A row that a later one with its key overrules.
    struct Overruled {
        uint64_t row;
        uint64_t last;
    };

    bool isHistory() const { return request_.mode == WriteMode::History; }
    bool addsRows() const { return request_.mode != WriteMode::Update && request_.mode != WriteMode::Delete; }
    bool hasFailed() const { return result_.refusals.size() > options_.mostRefusals; }
    static Reason because(std::string reason) {
        return std::make_shared<const std::string>(std::move(reason));
    }

    std::string keyList(std::string_view prefix) const {
        std::vector<std::string> names;
        for (const size_t key : request_.keys)
            names.push_back(std::string(prefix) + tables_.columns[key].name);
        return fmt::to_string(fmt::join(names, ", "));
    }

    /// The table's column stands first, so that its collation decides.
    std::string hasKeyOfStage(std::string_view table) const {
        std::vector<std::string> equalities;
        for (const size_t key : request_.keys)
            equalities.push_back(fmt::format("{0}.{1} = s.{1}", table, tables_.columns[key].name));
        return fmt::to_string(fmt::join(equalities, " AND "));
    }

    std::string isOpen(std::string_view table) const {
        const std::string end = fmt::format("{}.{}", table, tables_.validTo);
        return tables_.hasLastDate ? fmt::format("({0} IS NULL OR {0} >= '9999-01-01')", end)
                                   : end + " IS NULL";
    }

    // Each is what follows FROM, and ends in a condition.
    std::string matched(std::string_view condition) const {
        return fmt::format("{} s JOIN {} t ON {} WHERE {}", tables_.stage, tables_.table, match_, condition);
    }
    std::string unmatched() const {
        return fmt::format("{} s LEFT JOIN {} t ON {} WHERE t.{} IS NULL", tables_.stage, tables_.table,
                           match_, tables_.columns[request_.keys.front()].name);
    }

    uint64_t count(const std::string& from) {
        return std::stoull(database_.query("SELECT COUNT(*) FROM " + from).at(0).at(0));
    }

    bool hasRows(const std::string& from) {
        return !database_.query(fmt::format("SELECT 1 FROM {} LIMIT 1", from)).empty();
    }

    /// Calls `visit` for each row of a query whose first column, `n`, is the number of a row.
    void forEachRow(const std::string& query,
                    const std::function<void(uint64_t, const std::vector<std::string>&)>& visit) {
        constexpr size_t rowsOfPage = 200'000;
        for (uint64_t next = 0;;) {
            const auto page = database_.query(fmt::format(
                "SELECT * FROM ({}) page WHERE n >= {} ORDER BY n LIMIT {}", query, next, rowsOfPage));
            for (const std::vector<std::string>& row : page) {
                next = std::stoull(row[0]) + 1;
                visit(next - 1, row);
            }
            if (page.size() < rowsOfPage)
                return;
        }
    }

    void setAside(std::span<const uint64_t> rows) {
        constexpr size_t rowsOfStatement = 20'000;
        while (!rows.empty()) {
            const std::span<const uint64_t> some = rows.first(std::min(rows.size(), rowsOfStatement));
            database_.change(fmt::format("UPDATE {0} SET {1} = -1 - {1} WHERE {1} IN ({2})", tables_.stage,
                                         stageRowColumn, fmt::join(some, ",")));
            rows = rows.subspan(some.size());
        }
    }

    /// Without a reason, the rows match nothing, and so cannot change anything.
    void refuse(const std::string& from, const Reason& reason) {
        std::vector<uint64_t> rows;
        forEachRow(fmt::format("SELECT DISTINCT s.{} AS n FROM {}", stageRowColumn, from),
                   [&](uint64_t row, const auto&) {
                       rows.push_back(row);
                       result_.refusals.push_back({row, reason});
                   });
        if (reason)
            setAside(rows);
    }

    bool repeatsKey(const std::string& from) {
        return hasRows(fmt::format("{} GROUP BY {} HAVING COUNT(*) > 1", from, keyList("")));
    }

    void findRepeatedKeys() {
        // The sum keeps MySQL from taking the index of the numbers for that of the keys.
        if (!repeatsKey(fmt::format("{} WHERE {} + 0 >= 0", tables_.stage, stageRowColumn)))
            return;
        const bool lastWins = request_.mode == WriteMode::Update || request_.mode == WriteMode::Upsert;
        const Reason reason =
            because("another row has the same key, and only one can stand for it. Keep one with Distinct");
        std::vector<uint64_t> rows;
        forEachRow(fmt::format("SELECT n, last_row FROM (SELECT {0} AS n, MAX({0}) OVER w AS last_row, "
                               "COUNT(*) OVER w AS twins FROM {1} "
                               "WHERE {0} >= 0 WINDOW w AS (PARTITION BY {2})) counted WHERE twins > 1",
                               stageRowColumn, tables_.stage, keyList("")),
                   [&](uint64_t row, const std::vector<std::string>& cells) {
                       const uint64_t last = std::stoull(cells[1]);
                       if (lastWins && row == last)
                           return;
                       rows.push_back(row);
                       if (lastWins)
                           overruled_.push_back({row, last});
                       else
                           result_.refusals.push_back({row, reason});
                   });
        setAside(rows);
    }

    void refuseCollidingKeys() {
        std::vector<std::string> tests;
        for (const size_t key : request_.keys) {
            if (const std::string& test = tables_.columns[key].isSameKey; !test.empty())
                tests.push_back(test);
        }
        if (!tests.empty())
            refuse(matched(fmt::format("NOT ({})", fmt::join(tests, " AND "))),
                   because("its collation takes the key for that of another row, which differs in accents or "
                           "spaces"));
    }

    std::string timeIn(std::string_view table, const std::string& column) const {
        return fmt::format(fmt::runtime(tables_.comparableTime), fmt::format("{}.{}", table, column));
    }

    void refuseOlderVersions() {
        const std::string& validFrom = tables_.columns.back().name;
        if (tables_.isQuickToScan &&
            !hasRows(fmt::format("{} t WHERE CASE WHEN {} THEN {} ELSE {} END >= (SELECT MIN({}) FROM {} s)",
                                 tables_.table, isOpen("t"), timeIn("t", validFrom),
                                 timeIn("t", tables_.validTo), timeIn("s", validFrom), tables_.stage))) {
            mayCorrectVersions_ = false;
            return;
        }
        refuse(fmt::format("{0} s JOIN {1} t ON {2} WHERE CASE WHEN {3} THEN {4} > {6} AND {7} ELSE {5} > "
                           "{6} AND NOT EXISTS "
                           "(SELECT 1 FROM {1} o WHERE {8} AND {9}) END",
                           tables_.stage, tables_.table, hasKeyOfStage("t"), isOpen("t"),
                           timeIn("t", validFrom), timeIn("t", tables_.validTo), timeIn("s", validFrom),
                           differs_, hasKeyOfStage("o"), isOpen("o")),
               because("it has a later version of that key, and history only grows at its end. Load the days "
                       "in their order"));
    }

    void checkRows() {
        refuseCollidingKeys();
        if (request_.mode != WriteMode::Delete)
            findRepeatedKeys();
        if (!addsRows())
            return refuse(unmatched(), nullptr);
        if (!tables_.hasUniqueKeys &&
            (!tables_.isQuickToScan ||
             repeatsKey(fmt::format("{} t WHERE {}", tables_.table, isHistory() ? isOpen("t") : "1 = 1"))))
            refuse(fmt::format("{} GROUP BY s.{} HAVING COUNT(*) > 1", matched("1 = 1"), stageRowColumn),
                   because(fmt::format("it has several {} with that key. Keep one of them",
                                       isHistory() ? "open versions" : "rows")));
        if (isHistory())
            refuseOlderVersions();
    }

    /// Runs a statement that is to change the rows `from`, and gives how many those are.
    uint64_t apply(const std::string& sql, const std::string& from) {
        if (request_.onlyCounts)
            return count(from);
        const uint64_t expected = tables_.mayDropRows ? count(from) : 0;
        const uint64_t changed = database_.change(sql);
        if (changed < expected)
            throw SqlError(SqlError::Kind::BadData, "the database",
                           "a trigger, a rule or a policy leaves it out");
        return changed;
    }

    uint64_t update(const std::string& range, bool closesVersion) {
        const std::string_view prefix = tables_.joinsToChange ? "t." : "";
        std::vector<std::string> assignments;
        for (const std::string& name : values_)
            assignments.push_back(fmt::format("{0}{1} = s.{1}", prefix, name));
        if (closesVersion)
            assignments = {fmt::format("{}{} = s.{}", prefix, tables_.validTo, tables_.columns.back().name)};
        const std::string condition = fmt::format("{} AND {}", range, differs_);
        const std::string set = fmt::to_string(fmt::join(assignments, ", "));
        return values_.empty() ? 0
                               : apply(tables_.joinsToChange
                                           ? fmt::format("UPDATE {} s JOIN {} t ON {} SET {} WHERE {}",
                                                         tables_.stage, tables_.table, match_, set, condition)
                                           : fmt::format("UPDATE{} {} AS t SET {} FROM {} s WHERE {} AND {}",
                                                         tables_.conflictOption, tables_.table, set,
                                                         tables_.stage, match_, condition),
                                       matched(condition));
    }

    /// A version's end is left to the column's default, which is how the table marks an open one.
    uint64_t insert(const std::string& range) {
        std::vector<std::string> names;
        std::ranges::transform(tables_.columns, std::back_inserter(names), &MergeTables::Column::name);
        const std::string from = fmt::format("{} AND {}", unmatched(), range);
        // MySQL wants every required column even of no rows.
        if (tables_.joinsToChange && !tables_.otherColumns.empty() && !hasRows(from))
            return 0;
        return apply(fmt::format("INSERT{} INTO {} ({}){} SELECT s.{} FROM {} ORDER BY s.{}",
                                 tables_.conflictOption, tables_.table, fmt::join(names, ", "),
                                 tables_.insertOption, fmt::join(names, ", s."), from, stageRowColumn),
                     from);
    }

    /// A key that gets a new version counts as updated. One that begins with the open version corrects that.
    ChangeCounts addVersions(const std::string& range) {
        const std::string& validFrom = tables_.columns.back().name;
        const std::string beginsAlike =
            fmt::format("{} = {}", timeIn("t", validFrom), timeIn("s", validFrom));
        ChangeCounts counts;
        counts.updated = update(fmt::format("{} AND ({}) IS NOT TRUE", range, beginsAlike), true);
        counts.inserted = insert(range);
        if (!request_.onlyCounts && counts.updated > 0) {
            counts.inserted -= std::min(counts.updated, counts.inserted);
            carryOver(fmt::format("{} AND {}", range, beginsAlike));
        }
        counts.updated +=
            mayCorrectVersions_ ? update(fmt::format("{} AND {}", range, beginsAlike), false) : 0;
        return counts;
    }

    /// A new version keeps what the one before it had in the columns that neither the rows nor a default
    /// fill.
    void carryOver(const std::string& isNew) {
        const std::string closed = fmt::format("{} AND o.{} = s.{}", hasKeyOfStage("o"), tables_.validTo,
                                               tables_.columns.back().name);
        const std::string joined = fmt::format("{0} s JOIN {1} t ON {2} JOIN {1} o ON {3}", tables_.stage,
                                               tables_.table, match_, closed);
        for (const std::string& column : tables_.otherColumns) {
            const std::string isLost =
                fmt::format("{0} AND t.{1} IS NULL AND o.{1} IS NOT NULL", isNew, column);
            if (!hasRows(fmt::format("{} WHERE {}", joined, isLost)))
                continue;
            database_.change(
                tables_.joinsToChange
                    ? fmt::format("UPDATE {0} SET t.{1} = o.{1} WHERE {2}", joined, column, isLost)
                    : fmt::format(
                          "UPDATE {0} AS t SET {1} = o.{1} FROM {2} s, {0} o WHERE {3} AND {4} AND {5}",
                          tables_.table, column, tables_.stage, match_, closed, isLost));
        }
    }

    uint64_t deleteMatched(const std::string& range) {
        const std::string rows = fmt::format("{} WHERE ({}) IN (SELECT {} FROM {} s WHERE {})", tables_.table,
                                             keyList(""), keyList("s."), tables_.stage, range);
        return apply(tables_.joinsToChange ? "DELETE t FROM " + matched(range) : "DELETE FROM " + rows, rows);
    }

    /// A server's own key would take rows that the input has, or those of another table, without a word.
    void deleteAbsentOnly() {
        const auto refusal = [&](const MergeTables::Cascade& key) {
            return RunError(
                "deleting a row of table {} that the input lacks would change table {} through {}. First "
                "delete or move the rows that refer to it, or use \"upsert\".",
                inQuotes(request_.table), key.table, key.action);
        };
        std::vector<std::tuple<const MergeTables::Cascade*, std::string, uint64_t>> ownReferences;
        for (const MergeTables::Cascade& key : tables_.cascades) {
            std::string refers = "1 = 1";
            for (const auto& [column, referenced] : key.columns)
                refers += fmt::format(" AND c.{} = t.{}", column, referenced);
            if (key.table == tables_.table) {
                const std::string kept = matched(fmt::format("t.{} IS NOT NULL", key.columns.front().first));
                ownReferences.emplace_back(&key, kept, count(kept));
            } else if (hasRows(fmt::format(
                           "{} c JOIN {} t ON {} WHERE NOT EXISTS (SELECT 1 FROM {} s WHERE {})", key.table,
                           tables_.table, refers, tables_.stage, hasKeyOfStage("t")))) {
                throw refusal(key);
            }
        }
        deleteAbsent();
        for (const auto& [key, kept, before] : ownReferences) {
            if (count(kept) != before)
                throw refusal(*key);
        }
    }

    void deleteAbsent() {
        const std::string rows = fmt::format("{} WHERE NOT EXISTS (SELECT 1 FROM {} s WHERE {})",
                                             tables_.table, tables_.stage, hasKeyOfStage(tables_.table));
        if (const std::optional<std::string> reason =
                database_.attempt([&] { result_.counts.deleted = apply("DELETE FROM " + rows, rows); }))
            throw RunError("table {} does not let go of a row that the input lacks: {}. Delete what refers "
                           "to it first, or use \"upsert\".",
                           inQuotes(request_.table), *reason);
    }

    /// Halves a set that is refused until the rows to blame are alone.
    void changeRange(uint64_t first, uint64_t end) {
        if (first == end || refusedByTable_ > options_.mostRefusals)
            return;
        const std::string range = fmt::format("s.{} BETWEEN {} AND {}", stageRowColumn, first, end - 1);
        ChangeCounts counts;
        const std::optional<std::string> reason = database_.attempt([&] {
            counts.deleted = request_.mode == WriteMode::Delete ? deleteMatched(range) : 0;
            if (isHistory()) {
                counts = addVersions(range);
            } else if (request_.mode != WriteMode::Delete) {
                // A row may come to refer to a new one.
                counts.inserted = addsRows() && tables_.refersToItself ? insert(range) : 0;
                counts.updated = update(range, false);
                counts.inserted += addsRows() && !tables_.refersToItself ? insert(range) : 0;
            }
        });
        if (!reason) {
            result_.counts += counts;
        } else if (end - first == 1) {
            result_.refusals.push_back({first, because(*reason)});
            ++refusedByTable_;
        } else {
            if (!tables_.indexRowsSql.empty() && !std::exchange(hasRowIndex_, true))
                database_.change(tables_.indexRowsSql);
            changeRange(first, first + (end - first) / 2);
            changeRange(first + (end - first) / 2, end);
        }
    }

    void change(uint64_t rows, uint64_t staged) {
        checkRows();
        // Deleting first frees unique values for other rows, but what refers to a row must move before it
        // goes.
        const bool deletes = request_.mode == WriteMode::Sync && options_.deletesAbsent;
        if (deletes && !tables_.refersToItself && !hasFailed())
            deleteAbsentOnly();
        if (!hasFailed())
            changeRange(0, rows);
        if (deletes && tables_.refersToItself && !hasFailed())
            deleteAbsentOnly();
        std::vector<Settlement::Refusal>& refusals = result_.refusals;
        std::ranges::sort(refusals, {}, &Settlement::Refusal::row);
        // An overruled row shares the fate of the one that stood in for it.
        const std::vector<Settlement::Refusal> own =
            overruled_.empty() ? std::vector<Settlement::Refusal>() : refusals;
        const Reason ofLater = because("a later row with its key is refused");
        for (const auto& [row, last] : overruled_) {
            if (const auto found = std::ranges::lower_bound(own, last, {}, &Settlement::Refusal::row);
                found != own.end() && found->row == last)
                refusals.push_back({row, found->reason ? ofLater : nullptr});
        }
        std::ranges::sort(refusals, {}, &Settlement::Refusal::row);
        ChangeCounts& counts = result_.counts;
        if (request_.mode != WriteMode::Delete)
            counts.unchanged = staged - std::min(staged, refusals.size() + counts.inserted + counts.updated);
    }

    void readReturned() {
        if (request_.returning.empty() || request_.onlyCounts)
            return;
        result_.returned = database_.readReturned(
            fmt::format("SELECT CASE WHEN s.{0} < 0 THEN -1 - s.{0} ELSE s.{0} END, {1} FROM {2} s JOIN {3} "
                        "t ON {4} WHERE s.{0} > {5} ORDER BY 1",
                        stageRowColumn, fmt::join(tables_.returned, ", "), tables_.stage, tables_.table,
                        tables_.isReturnedRow.empty() ? match_ : tables_.isReturnedRow, firstKeptKey));
    }

    MergeDatabase& database_;
    const MergeTables& tables_;
    const WriteRequest& request_;
    const SettleOptions& options_;
    /// The columns that an update sets.
    std::vector<std::string> values_;
    std::string differs_;
    std::string match_;
    std::vector<Overruled> overruled_;
    uint64_t refusedByTable_ = 0;
    bool hasRowIndex_ = false;
    bool mayCorrectVersions_ = true;
    Settlement result_;
};

}

Settlement mergeStage(MergeDatabase& database, const MergeTables& tables, const WriteRequest& request,
                      uint64_t rows, uint64_t staged, const SettleOptions& options) {
    return Merge(database, tables, request, options).run(rows, staged);
}

}
