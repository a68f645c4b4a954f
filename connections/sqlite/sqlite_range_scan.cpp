#include "connections/sqlite/sqlite_range_scan.h"

#include "connections/sqlite/sqlite_catalogue.h"
#include "connections/sqlite/sqlite_rows.h"

#include <QScopeGuard>

#include <algorithm>
#include <condition_variable>
#include <numeric>

namespace rowflow {
namespace {

class RowIdRangeScan : public Scan {
public:
    RowIdRangeScan(SqliteSelection selection, const RunContext& run)
        : selection_(std::move(selection)), run_(run), positions_(selection_.fields.size()) {
        std::iota(positions_.begin(), positions_.end(), 0);
    }

    /// False if the table is not fit for it.
    bool open(const SqliteFile& file) {
        constexpr uint64_t rowsWorthReader = 16'384;
        constexpr uint64_t leastBytesOfRow = 6;
        constexpr uint64_t bytesOfRange = 1 << 20;
        SqliteDatabase& database = addReader(file.path, file.patience);
        const std::optional<StoredTable> stored = describeStored(database, selection_.table);
        if (!stored || !stored->hasRowId)
            return false;
        const std::string table = sqlName(selection_.table);
        SqliteStatement facts(
            database,
            fmt::format("SELECT (SELECT min({0}) FROM {1}), (SELECT max({0}) FROM {1}), page_count * "
                        "page_size FROM pragma_page_count, pragma_page_size, pragma_journal_mode "
                        "WHERE journal_mode <> 'wal'",
                        stored->order, table));
        if (!facts.step())
            return false;
        firstId_ = facts.intAt(0);
        lastOffset_ = static_cast<uint64_t>(facts.intAt(1)) - static_cast<uint64_t>(firstId_);
        const uint64_t bytes = facts.intAt(2);
        if (lastOffset_ < 2 * rowsWorthReader || lastOffset_ > bytes / leastBytesOfRow)
            return false;
        idsOfRange_ = std::clamp<uint64_t>(bytesOfRange / (bytes / lastOffset_), 1, Tuning::defaultBatchRows);
        sql_ = fmt::format("SELECT {0} FROM {1} NOT INDEXED WHERE {2} BETWEEN ? AND ? ORDER BY {2}",
                           selection_.list, table, stored->order);
        try {
            while (idle_.size() < std::min<uint64_t>(run_.tuning.threads, lastOffset_ / rowsWorthReader))
                addReader(file.path, {});
        } catch (const RunError&) {
            // A writer waits for the first reader, and lets no other in.
            idle_.resize(1);
        }
        if (database.hasMoved())
            idle_.resize(1);
        return true;
    }

    Task next() override {
        if (nextOffset_ > lastOffset_)
            return {};
        nextOffset_ += idsOfRange_;
        return [this, offset = nextOffset_ - idsOfRange_] { return ScanResult{read(offset)}; };
    }

    std::optional<double> progress() const override {
        return std::min(1.0, static_cast<double>(nextOffset_) / static_cast<double>(lastOffset_));
    }

private:
    /// It keeps its lock, so that no writer can come between two readers.
    SqliteDatabase& addReader(const std::string& path, std::chrono::milliseconds patience) {
        auto reader = std::make_unique<SqliteDatabase>(path, SqliteDatabase::Access::Read, patience);
        reader->watch(&run_);
        reader->execute("BEGIN");
        // Each page is read once.
        reader->execute("PRAGMA cache_size = 16");
        SqliteStatement(*reader, "SELECT 1 FROM sqlite_schema").step();
        return *idle_.emplace_back(std::move(reader));
    }

    Batch read(uint64_t offset) {
        std::unique_lock lock(mutex_);
        returned_.wait(lock, [this] { return !idle_.empty(); });
        std::unique_ptr<SqliteDatabase> reader = std::move(idle_.back());
        idle_.pop_back();
        lock.unlock();
        const auto giveBack = qScopeGuard([&] {
            lock.lock();
            idle_.push_back(std::move(reader));
            returned_.notify_one();
        });
        SqliteStatement range(*reader, sql_);
        range.bindInt(0, firstId_ + static_cast<int64_t>(offset));
        range.bindInt(1, firstId_ + static_cast<int64_t>(std::min(offset + idsOfRange_ - 1, lastOffset_)));
        Batch batch{{}, 0, {offset}};
        readSqliteRows(range, selection_.fields, positions_, idsOfRange_, selection_.title, batch, SIZE_MAX);
        return batch;
    }

    SqliteSelection selection_;
    const RunContext& run_;
    std::vector<size_t> positions_;
    std::string sql_;
    int64_t firstId_ = 0;
    /// Both from `firstId_`.
    uint64_t lastOffset_ = 0;
    uint64_t nextOffset_ = 0;
    uint64_t idsOfRange_ = 0;

    std::mutex mutex_;
    std::condition_variable returned_;
    std::vector<std::unique_ptr<SqliteDatabase>> idle_;
};

}

std::unique_ptr<Scan> scanByRowIds(const SqliteFile& file, SqliteSelection selection, const RunContext& run) {
    auto scan = std::make_unique<RowIdRangeScan>(std::move(selection), run);
    return scan->open(file) ? std::move(scan) : nullptr;
}

}
