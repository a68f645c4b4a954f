#include "nodes/read/incremental_source.h"

#include "connections/keyed_table.h"
#include "connections/sqlite/sqlite_transaction.h"
#include "nodes/read/bookmark_keeper.h"
#include "nodes/read/new_rows.h"
#include "nodes/read/query_limit.h"
#include "nodes/read/table_source.h"
#include "nodes/read/version_order.h"
#include "nodes/table_settings.h"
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
    std::optional<QueryLimit> limit;

    /// Null where the whole table must be read. Only all rows show whether a limit is full.
    TablePtr tableFrom(const std::optional<Decimal>& from) const {
        return from && !limit ? table->narrowed(column.since(*from)) : nullptr;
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

/// The columns in which the versions of an upsert's row agree. None if the source has one row for each key.
std::optional<std::vector<size_t>> versionKeyOf(const IncrementalPlan& plan,
                                                const std::vector<LoadTarget>& targets) {
    const auto* keyed = dynamic_cast<const KeyedTable*>(plan.table.get());
    std::optional<std::vector<size_t>> shared;
    for (const LoadTarget& target : targets) {
        const auto isInKey = [&](size_t column) { return std::ranges::count(target.sourceKeys, column) > 0; };
        if (!target.upserts || isInKey(plan.column.position) ||
            (keyed && keyed->isKeyUnique() && std::ranges::all_of(plan.column.key, isInKey)))
            continue;
        if (!shared)
            shared = target.sourceKeys;
        std::erase_if(*shared, std::not_fn(isInKey));
    }
    return shared;
}

ProgressColumn withRepeats(ProgressColumn column, bool mayRepeat) {
    column.mayRepeat = mayRepeat;
    return column;
}

class IncrementalSource : public Operator {
public:
    IncrementalSource(std::shared_ptr<const IncrementalPlan> plan, RunContext& run)
        : plan_(std::move(plan)), run_(run), node_(run.startingNode),
          targets_(loadTargetsOf(*run.plan, node_)), mayRepeat_(onlyUpserts(*run.plan, node_, targets_)),
          keeper_(plan_->place, targets_, run),
          newRows_(plan_->table->schema(), withRepeats(plan_->column, mayRepeat_), before(),
                   currentInstant()) {
        const TablePtr part = plan_->tableFrom(newRows_.readFrom());
        table_ = part ? part : plan_->table;
        if (run.dryRun)
            return;
        if (std::optional<std::vector<size_t>> key = versionKeyOf(*plan_, targets_))
            versions_.emplace(table_->schema(), std::move(*key), mayRepeat_, run);
        CacheFile::create(plan_->place.store.path);
        const auto transaction = SqliteTransaction::of(run, {plan_->place.store.path, CacheFile::patience});
        transaction->holdBookmark();
        transaction->beforeCommit([this](SqliteDatabase& database) { save(database); });
    }

    Task next() override {
        if (versions_)
            return nextVersions();
        std::optional<Picked> picked = pickNext();
        if (!picked)
            return {};
        return [picked = std::move(*picked)](Output& output) {
            output.countSkipped(picked.result.skipped);
            output.fail(picked.result.badRows, picked.result.errors);
            output.send(0, picked.result.rows, picked.rows);
        };
    }

    std::optional<double> progress() const override { return scan_->progress(); }
    std::optional<uint64_t> expectedRows() const override {
        return keeper_.found() ? std::nullopt : table_->estimatedRows();
    }
    std::string placeOf(uint64_t rowNumber) const override {
        if (versions_)
            return fmt::format("new row {}, by {}, of {}", rowNumber + 1,
                               inQuotes(table_->schema()[plan_->column.position].name), table_->title());
        return placeIn(*table_, rowNumber < rowsInFirstPass_ ? rowNumber : rowNumber - rowsInFirstPass_);
    }
    void finish() override { scan_.reset(); }

    void report(OperatorReport& report) const override {
        const auto valueOf = [](const Bookmark& bookmark) {
            return bookmark.last.empty() ? Json() : Json(bookmark.last);
        };
        report.details.set("lastBefore", valueOf(before()));
        report.details.set("last", valueOf(after_ && isSaved_ ? *after_ : before()));
        const std::string& store = plan_->place.store.name;
        if (const std::optional<std::string>& warning = keeper_.warning())
            report.warnings.push_back(*warning);
        std::ranges::move(table_->warnings(), std::back_inserter(report.warnings));
        if (after_ && isHeldBackByQuery())
            report.warnings.push_back(
                fmt::format("the query's limit of {} rows is full. It counts the rows of earlier runs too, "
                            "so no run will get those that it leaves out. Remove it.",
                            plan_->limit->rows));
        if (versions_ && versions_->overwrittenRows() > 0)
            report.warnings.push_back(
                fmt::format("rows that came late may have overwritten {} later ones with the same keys. "
                            "Those cannot be given again while the rows also go into totals or other sinks. "
                            "Give the upsert its own Read SQL node and store.",
                            versions_->overwrittenRows()));
        if (targets_.empty() || !std::ranges::all_of(targets_, &LoadTarget::upserts))
            warnOfRepeats(report.warnings);
        if (after_ && newRows_.hasShrunkOverlap())
            report.warnings.push_back(
                fmt::format("the default overlap holds more than {} rows, so the next run looks for late "
                            "rows only from {} "
                            "on. Set \"overlap\" to what the table's longest transaction needs.",
                            plan_->column.mostInOverlap, after_->from));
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
    struct Picked {
        ScanResult result;
        RowList rows;
    };

    /// Picks the rows here and not in the task, since of equal rows it is the first that are the old ones.
    std::optional<Picked> pickNext() {
        if (!scan_)
            scan_ = table_->scan(allColumns(*table_), run_);
        Scan::Task read = scan_->next();
        if (!read && !after_) {
            after_ = newRows_.finish();
            if (newRows_.hasPassedOver()) {
                scan_ = table_->scan(allColumns(*table_), run_);
                read = scan_->next();
            }
        }
        if (!read && newRows_.hasPassedOver())
            throw RunError(
                "a new row of {} changed while it was read. Nothing was written; run the flow again.",
                table_->title());
        if (!read)
            return std::nullopt;
        ScanResult result = read();
        RowList picked;
        if (after_) {
            picked = newRows_.pickPassedOver(result.rows);
            result = {std::move(result.rows)};
            result.rows.numbers.first += rowsInFirstPass_;
        } else if (result.rows.rows > 0) {
            picked = newRows_.pick(result.rows);
            rowsInFirstPass_ = result.rows.numbers[result.rows.rows - 1] + 1;
        }
        return Picked{std::move(result), std::move(picked)};
    }

    Task nextVersions() {
        if (!after_) {
            while (const std::optional<Picked> picked = pickNext()) {
                const Batch& rows = picked->result.rows;
                if (rows.rows == 0)
                    continue;
                const ColumnPtr places = newRows_.placesOf(rows);
                versions_->add(rows, places, picked->rows,
                               after_ ? RowList() : newRows_.knownRows(*places, picked->rows));
            }
            versions_->sort();
        }
        std::optional<Batch> rows = versions_->next();
        if (!rows)
            return {};
        return [rows = std::move(*rows)](Output& output) { output.send(0, rows, allRows(rows.rows)); };
    }

    /// The newest rows are all there once they reach back to those of an earlier run.
    bool isHeldBackByQuery() const {
        const std::optional<QueryLimit>& limit = plan_->limit;
        return limit && rowsInFirstPass_ >= limit->rows &&
               !(limit->isDescending && newRows_.hasMetEarlierRuns());
    }

    const Bookmark& before() const {
        const std::optional<Bookmark>& found = keeper_.found();
        return found ? *found : plan_->first;
    }

    void warnOfRepeats(std::vector<std::string>& warnings) const {
        if (newRows_.repeatsForLostColumn())
            warnings.push_back(
                fmt::format("the source has lost a column, and the rows from {} on are too many to "
                            "be known without it, so some may have been given again.",
                            before().from));
        else if (newRows_.doubtfulRows() > 0)
            warnings.push_back(fmt::format(
                "{} of the rows given may be new, or edits of rows given before: {} does "
                "not tell the rows apart. Write them with \"upsert\", or read a unique key too.",
                newRows_.doubtfulRows(), inQuotes(fmt::to_string(fmt::join(before().keyColumns, ", ")))));
    }

    void save(SqliteDatabase& database) {
        CacheFile file(database);
        if (!keeper_.isCurrent(file))
            throw RunError(
                "the store {} changed while this run read its rows, which another run may have loaded "
                "too. Nothing was written; run the flow again.",
                inQuotes(plan_->place.store.name));
        const PlannedNode* limit = limitThatHeldBack(*run_.plan, *run_.report, node_);
        isSaved_ = after_ && !limit && !newRows_.hasPassedOver();
        if (after_ && isSaved_)
            keeper_.save(file, *after_);
        else
            unsavedFor_ = limit ? limit->title() : "A Limit";
    }

    std::shared_ptr<const IncrementalPlan> plan_;
    const RunContext& run_;
    size_t node_;
    const std::vector<LoadTarget> targets_;
    const bool mayRepeat_;
    const BookmarkKeeper keeper_;
    NewRows newRows_;
    TablePtr table_;
    std::unique_ptr<Scan> scan_;
    std::optional<VersionOrder> versions_;
    uint64_t rowsInFirstPass_ = 0;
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
    // An hour before midnight is on the day before.
    const int64_t usual = isNumber(type) ? 10'000 : type == Type::Date ? 86'400 : 3'600;
    const Json& overlap = settings["overlap"];
    ProgressColumn column{
        position, !isNumber(type), {overlap.isNull() ? usual : overlap.toInt(), 0}, overlap.isNull()};
    if (const auto* keyed = dynamic_cast<const KeyedTable*>(&table))
        column.key = keyed->keyColumns();
    if (const std::string& changed = settings["changedRows"].text(); !changed.empty())
        column.givesChanged = changed == "give";
    return column;
}

/// With nothing in it that changes when a password does.
BookmarkPlace placeOf(const BindContext& node, const ResolvedConnection& resolved,
                      const IncrementalPlan& plan) {
    const Json& settings = resolved.settings;
    const std::string& table = node["table"].text();
    const std::string& column = plan.table->schema()[plan.column.position].name;
    const auto sourceWith = [&](const Json& user, const Json& schema) {
        return Json::array({resolved.connection->resource(), user, settings["auth"]["clientId"],
                            settings["auth"]["user"], schema, node["table"],
                            node["file"].text().empty() ? node["query"] : Json(sqlOf(node, "query")),
                            node["parameters"], column, plan.column.isTime});
    };
    const Account login = resolved.connection->login(node["schema"].text(), table);
    return {storeNamedBy(node["incremental"], node.references().environment().stateFolder),
            sourceWith(login.user, Json::array({login.database, login.schema, login.variables})),
            sourceWith(settings["user"], node["schema"]),
            fmt::format("{} of {}", column, table.empty() ? "a query" : node.references().redact(table))};
}

/// The nodes that write are bound later, so it is not known yet which of these a run will take.
std::vector<Bookmark> bookmarksIn(const BookmarkPlace& place) {
    const std::unique_ptr<SqliteDatabase> database = CacheFile::openExisting(place.store.path);
    if (!database)
        return {};
    CacheFile file(*database);
    std::vector<BookmarkEntry> entries;
    for (const BookmarkPlace::Tables& tables : place.loadedInto(file))
        entries.push_back(place.entryFor(tables));
    if (entries.empty())
        entries.push_back(place.inFormat1());
    std::vector<Bookmark> bookmarks;
    for (const BookmarkEntry& entry : entries) {
        if (const std::optional<Bookmark> bookmark = entry.load(file))
            bookmarks.push_back({bookmark->last, bookmark->from});
    }
    return bookmarks;
}

void explain(BindContext& node, const IncrementalPlan& plan) {
    const std::string column = inQuotes(plan.table->schema()[plan.column.position].name);
    node.explain(fmt::format("keeps the last value of {} in the store {} in {}, for each destination", column,
                             inQuotes(plan.place.store.name), plan.place.store.path));
    std::vector<Bookmark> bookmarks = bookmarksIn(plan.place);
    if (bookmarks.empty())
        bookmarks.push_back(plan.first);
    for (const Bookmark& bookmark : bookmarks) {
        if (bookmark.from.empty()) {
            node.explain("reads all rows, since there is no last value yet");
            continue;
        }
        const TablePtr part = plan.tableFrom(plan.column.placeOf(bookmark.from));
        node.explain(fmt::format("{}gives the new rows from {} on, and reads {}",
                                 bookmarks.size() > 1 ? "for one destination, " : "", bookmark.from,
                                 part ? "the rows " + part->decisions().back() : "all rows to find them"));
    }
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
                           "seconds for a time. By default an hour, a day of dates, or 10,000 of numbers.",
                   .minimum = 0},
                  {.key = "changedRows",
                   .kind = SettingKind::Choice,
                   .label = "Changed rows",
                   .help = "Whether to give a row within the overlap whose other cells have changed: `skip` "
                           "for edits, `give` where new rows get old ids.",
                   .advanced = true,
                   .choices = {"skip", "give"}},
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
    plan->limit = limitOf(sqlOf(node, "query"), node["parameters"].items());
    plan->place = placeOf(node, connection, *plan);
    if (const std::string& start = settings["start"].text(); !start.empty()) {
        const std::optional<Decimal> place = plan->column.placeOf(start);
        if (!place)
            throw SettingError("incremental.start",
                               fmt::format("{} is not {}, as the column is.", inQuotes(start),
                                           plan->column.isTime ? "a date or time" : "a number"));
        plan->column.start = place;
        plan->first.from = plan->column.textOf(*place);
    }
    node.claim(Json::array({plan->place.store.path, plan->place.store.name, plan->place.source}).compact(),
               fmt::format("the store {}, for the same rows,", inQuotes(plan->place.store.name)));
    explain(node, *plan);
    bound.properties.resumesFromBookmark = true;
    bound.start = [plan](RunContext& run) { return std::make_unique<IncrementalSource>(plan, run); };
    return bound;
}

}
