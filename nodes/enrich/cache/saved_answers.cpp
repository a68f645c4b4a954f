#include "nodes/enrich/cache/saved_answers.h"

#include <sqlite3.h>

namespace rowflow {
namespace {

constexpr size_t mostHeldMisses = 1'000'000;

/// Rolls back unless it is committed, so that a failure in one thread leaves the file usable.
class Transaction {
public:
    Transaction(SqliteDatabase& database, std::string_view begin)
        : rollback_(database, "ROLLBACK"), database_(database) {
        database.execute(begin);
    }
    ~Transaction() {
        if (!committed_)
            sqlite3_step(rollback_.handle());
    }

    void commit() {
        database_.execute("COMMIT");
        committed_ = true;
    }

private:
    SqliteStatement rollback_;
    SqliteDatabase& database_;
    bool committed_ = false;
};

}

std::string SavedAnswers::scopeOf(const Place& place) {
    return CacheFile::scopeOf(Json::array({place.shape, place.layout.toJson()}));
}

SavedAnswers::SavedAnswers(const Place& place, const RunContext& run)
    : place_(place), scope_(scopeOf(place)), saves_(!run.dryRun) {
    if (saves_) {
        CacheFile::create(place.store.path);
        database_ = std::make_unique<SqliteDatabase>(place.store.path, SqliteDatabase::Access::Write,
                                                     CacheFile::patience);
        // With a write-ahead log this risks only the last answers, and only in a power cut.
        database_->execute("PRAGMA synchronous = NORMAL");
    } else {
        database_ = CacheFile::openExisting(place.store.path);
    }
    if (!database_)
        return;
    file_ = std::make_unique<CacheFile>(*database_);
    if (saves_) {
        file_->removeExpired();
        layout_ = file_->addLayout(place.store.name, scope_, place.layout);
    }
}

RowList SavedAnswers::recall(const Keys& keys, Column& answers) {
    if (!file_)
        return allRows(answers.size());
    const std::lock_guard lock(mutex_);
    const int64_t now = CacheFile::nowMs();
    Transaction reading(*database_, "BEGIN");
    RowList unsaved;
    for (uint32_t row = 0; row < answers.size(); ++row) {
        const auto entry = file_->find(place_.store.name, scope_, keys.bytes->texts()[row], now);
        // The time to live may have been shortened since the entry was saved.
        if (!entry ||
            now - entry->savedMs >= (entry->value.empty() ? place_.store.missTtlMs : place_.store.hitTtlMs)) {
            unsaved.push_back(row);
            continue;
        }
        answers.setText(row, entry->value);
        hasMatched_ = hasMatched_ || !entry->value.empty();
    }
    reading.commit();
    if (hasMatched_ && !heldMisses_.empty()) {
        Transaction writing(*database_, "BEGIN IMMEDIATE");
        saveHeldMisses(now);
        writing.commit();
    }
    return unsaved;
}

bool SavedAnswers::isWorthSaving(std::string_view answer) const {
    if (answer.empty() || isError(answer))
        return false;
    const auto isNull = [](char header) { return static_cast<uint8_t>(header) == packed::plainNull; };
    return !place_.skipsEmptyRecords || !std::ranges::all_of(answer.substr(1), isNull);
}

void SavedAnswers::remember(const Keys& keys, const Column& answers) {
    if (!saves_)
        return;
    const std::lock_guard lock(mutex_);
    const int64_t now = CacheFile::nowMs();
    Transaction writing(*database_, "BEGIN IMMEDIATE");
    for (size_t row = 0; row < answers.size(); ++row) {
        const std::string_view key = keys.bytes->texts()[row];
        const std::string_view answer = answers.texts()[row];
        hasMatched_ = hasMatched_ || (!answer.empty() && !isUnanswered(answer));
        if (answer.empty() && heldMisses_.size() < mostHeldMisses)
            heldMisses_.emplace_back(key);
        if (isWorthSaving(answer))
            file_->put(place_.store.name, scope_, {key, layout_, answer, now, now + place_.store.hitTtlMs});
    }
    if (hasMatched_)
        saveHeldMisses(now);
    writing.commit();
}

void SavedAnswers::saveHeldMisses(int64_t now) {
    for (const std::string& key : heldMisses_)
        file_->put(place_.store.name, scope_, {key, layout_, {}, now, now + place_.store.missTtlMs});
    heldMisses_.clear();
}

}
