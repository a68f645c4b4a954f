#include "nodes/read/incremental_source.h"

#include "connections/sqlite/sqlite_transaction.h"
#include "nodes/read/new_rows.h"
#include "nodes/read/table_source.h"
#include "runtime/plan/graph.h"
#include "runtime/run/report.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

struct IncrementalPlan {
    TablePtr table;
    ProgressColumn column;
    BookmarkPlace place;
    /// For a store that has no bookmark yet.
    Bookmark first;

    std::optional<Bookmark> savedBookmark(bool* storeHasOthers = nullptr) const {
        const std::unique_ptr<SqliteDatabase> database = CacheFile::openExisting(place.store.path);
        if (!database)
            return std::nullopt;
        CacheFile file(*database);
        std::optional<Bookmark> saved = place.load(file);
        if (!saved && storeHasOthers)
            file.forEachEntry(place.store.name, 1, [&](const CacheFile::Entry&) { *storeHasOthers = true; });
        return saved;
    }

    /// Null where the whole table must be read.
    TablePtr tableFrom(const std::string& from) const {
        const std::optional<Decimal> start = column.placeOf(from);
        return start ? table->narrowed(column.since(*start)) : nullptr;
    }
};

/// A Limit that had enough, and so may have kept rows of the source from everything that they were meant for.
const PlannedNode* limitThatHeldBack(const Plan& plan, const RunReport& report, size_t source) {
    const std::vector<bool> later = downstreamOf(plan, {source});
    std::vector<bool> getsAll(plan.nodes.size());
    const PlannedNode* limit = nullptr;
    for (size_t index = source; index < plan.nodes.size(); ++index) {
        const PlannedNode& node = plan.nodes[index];
        const bool isFull =
            later[index] && node.bound && node.bound->mayHaveEnough &&
            std::cmp_greater_equal(rowsOut(node, report.nodes[index].counts), node.settings["count"].toInt());
        limit = isFull ? &node : limit;
        getsAll[index] =
            index == source || (!isFull && std::ranges::any_of(node.inputWires, [&](size_t wire) {
                return plan.wires[wire].fromPort == 0 && getsAll[plan.wires[wire].from];
            }));
        if (getsAll[index] && (node.type->role == Role::Sink || (node.bound && node.bound->wantsAllRows)))
            return nullptr;
    }
    return limit;
}

class IncrementalSource : public Operator {
public:
    IncrementalSource(std::shared_ptr<const IncrementalPlan> plan, RunContext& run)
        : plan_(std::move(plan)), run_(run), node_(run.startingNode),
          saved_(plan_->savedBookmark(&storeHasOthers_)),
          newRows_(plan_->table->schema(), plan_->column, before(), currentInstant()) {
        const TablePtr part = plan_->tableFrom(before().from);
        table_ = part ? part : plan_->table;
        if (run.dryRun)
            return;
        CacheFile::create(plan_->place.store.path);
        const auto transaction = SqliteTransaction::of(run, {plan_->place.store.path, CacheFile::patience});
        transaction->holdBookmark();
        transaction->beforeCommit([this](SqliteDatabase& database) { save(database); });
    }

    /// Picks the rows here and not in the task, since of equal rows it is the first that are the old ones.
    Task next() override {
        if (!scan_)
            scan_ = table_->scan(allColumns(*table_), run_);
        const Scan::Task read = scan_->next();
        if (!read) {
            after_ = newRows_.finish();
            return {};
        }
        ScanResult result = read();
        RowList picked = result.rows.rows > 0 ? newRows_.pick(result.rows) : RowList();
        return [result = std::move(result), picked = std::move(picked)](Output& output) {
            output.countSkipped(result.skipped);
            output.fail(result.badRows, result.errors);
            output.send(0, result.rows, picked);
        };
    }

    std::optional<double> progress() const override { return scan_->progress(); }
    std::optional<uint64_t> expectedRows() const override {
        return saved_ ? std::nullopt : table_->estimatedRows();
    }
    std::string placeOf(uint64_t rowNumber) const override { return placeIn(*table_, rowNumber); }
    void finish() override { scan_.reset(); }

    void report(OperatorReport& report) const override {
        const auto valueOf = [](const Bookmark& bookmark) {
            return bookmark.last.empty() ? Json() : Json(bookmark.last);
        };
        report.details.set("lastBefore", valueOf(before()));
        report.details.set("last", valueOf(after_ && isSaved_ ? *after_ : before()));
        const std::string& store = plan_->place.store.name;
        if (storeHasOthers_)
            report.warnings.push_back(fmt::format("the store {} had nothing for this connection, table or "
                                                  "query and column, so the load started over.",
                                                  inQuotes(store)));
        if (after_ && !newRows_.hasReachedLast())
            report.warnings.push_back(fmt::format(
                "no row has the last value, {}, or a later one any more. If the values have started "
                "again, new rows are being missed: start over with `flowrun cache clear {}`.",
                before().last, store));
        if (!unsavedFor_.empty())
            report.warnings.push_back(
                fmt::format("{} may have held back some of the new rows, so the last value "
                            "was not saved and the next run gives them all again.",
                            unsavedFor_));
    }

private:
    const Bookmark& before() const { return saved_ ? *saved_ : plan_->first; }

    void save(SqliteDatabase& database) {
        CacheFile file(database);
        if (plan_->place.load(file) != saved_)
            throw RunError(
                "the store {} changed while this run read its rows, which another run may have loaded "
                "too. Nothing was written; run the flow again.",
                inQuotes(plan_->place.store.name));
        const PlannedNode* limit = limitThatHeldBack(*run_.plan, *run_.report, node_);
        isSaved_ = after_ && !limit;
        if (after_ && isSaved_)
            plan_->place.save(file, *after_);
        else
            unsavedFor_ = limit ? limit->title() : "A Limit";
    }

    std::shared_ptr<const IncrementalPlan> plan_;
    const RunContext& run_;
    size_t node_;
    bool storeHasOthers_ = false;
    const std::optional<Bookmark> saved_;
    NewRows newRows_;
    TablePtr table_;
    std::unique_ptr<Scan> scan_;
    /// Known once the last row has been read.
    std::optional<Bookmark> after_;
    bool isSaved_ = false;
    std::string unsavedFor_;
};

ProgressColumn progressColumnOf(const Json& settings, const Table& table) {
    const size_t position = inSetting("incremental.column", [&] {
        return requireColumn(table.schema(), settings["column"].text(), table.title());
    });
    const Field& field = table.schema()[position];
    const Type type = field.type.type;
    if (!isNumber(type) && !isTime(type) && type != Type::Text)
        throw SettingError(
            "incremental.column",
            fmt::format("{} is {}. Choose a column of numbers or times that grow with each new row.",
                        inQuotes(field.name), typeName(type)));
    return {position, !isNumber(type), {settings["overlap"].toInt(), 0}};
}

/// With nothing in it that changes when a password does.
Json sourceOf(const BindContext& node, const ResolvedConnection& connection, const IncrementalPlan& plan) {
    const Json& settings = connection.settings;
    return Json::array({connection.connection->resource(), settings["user"], settings["auth"]["clientId"],
                        settings["auth"]["user"], node["schema"], node["table"], node["query"],
                        node["parameters"], plan.table->schema()[plan.column.position].name,
                        plan.column.isTime});
}

void explain(BindContext& node, const IncrementalPlan& plan) {
    const Bookmark bookmark = plan.savedBookmark().value_or(plan.first);
    const std::string column = inQuotes(plan.table->schema()[plan.column.position].name);
    node.explain(fmt::format("keeps the last value of {} in the store {} in {}", column,
                             inQuotes(plan.place.store.name), plan.place.store.path));
    if (bookmark.from.empty())
        return node.explain("reads all rows, since there is no last value yet");
    const TablePtr part = plan.tableFrom(bookmark.from);
    node.explain(fmt::format("gives the new rows from {} on, and reads {}", bookmark.from,
                             part ? "the rows " + part->decisions().back() : "all rows to find them"));
}

}

Setting incrementalSetting() {
    return {
        .key = "incremental",
        .kind = SettingKind::Record,
        .label = "Only new rows",
        .help = "Gives only the rows that earlier successful runs did not, going by a column that grows.",
        .advanced = true,
        .parts = {{.key = "column",
                   .kind = SettingKind::Column,
                   .label = "Column",
                   .help = "A number or time that grows with each new or changed row, such as `updated_at`.",
                   .required = true,
                   .scope = "table"},
                  {.key = "store",
                   .label = "Store",
                   .help = "The cache store that keeps the last value. Give each flow its own.",
                   .required = true},
                  {.key = "overlap",
                   .kind = SettingKind::Integer,
                   .label = "Overlap",
                   .help = "How far before the last value to look for rows that were committed late, in "
                           "seconds for a time. No row is given twice.",
                   .defaultValue = 0,
                   .minimum = 0},
                  {.key = "start",
                   .label = "Start",
                   .help = "The least value for the first run to give. By default it gives all rows."},
                  {.key = "path",
                   .kind = SettingKind::OutputFile,
                   .label = "File",
                   .help = "The SQLite file of the store. By default `cache.db` in the state folder.",
                   .advanced = true}}};
}

BoundNode bindIncrementalSource(BindContext& node, const ResolvedConnection& connection,
                                const TablePtr& table) {
    BoundNode bound = bindTableSource(node, table);
    node.offerColumns("table", table->schema());
    const Json& settings = node["incremental"];
    const auto plan =
        std::make_shared<IncrementalPlan>(IncrementalPlan{table, progressColumnOf(settings, *table)});
    const std::string& tableName = node["table"].text();
    plan->place = {storeNamedBy(settings, node.references().environment().stateFolder),
                   sourceOf(node, connection, *plan),
                   fmt::format("{} of {}", table->schema()[plan->column.position].name,
                               tableName.empty() ? "a query" : node.references().redact(tableName))};
    if (const std::string& start = settings["start"].text(); !start.empty()) {
        const std::optional<Decimal> place = plan->column.placeOf(start);
        if (!place)
            throw SettingError("incremental.start",
                               fmt::format("{} is not {}, as the column is.", inQuotes(start),
                                           plan->column.isTime ? "a date or time" : "a number"));
        plan->first.from = plan->column.textOf(*place);
    }
    node.claim(Json::array({plan->place.store.path, plan->place.store.name, plan->place.source}).compact(),
               fmt::format("the store {}, for the same rows,", inQuotes(plan->place.store.name)));
    explain(node, *plan);
    bound.start = [plan](RunContext& run) { return std::make_unique<IncrementalSource>(plan, run); };
    return bound;
}

}
