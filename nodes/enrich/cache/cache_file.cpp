#include "nodes/enrich/cache/cache_file.h"

#include "runtime/values/spelling_json.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <QCryptographicHash>
#include <QScopeGuard>

#include <cstring>

namespace rowflow {
namespace {

/// A stored column has the number of its encoding, or this where its type is a guess.
constexpr int guessedForm = 2;

/// "RFLC", in the file's header.
constexpr int64_t applicationId = 0x52464C43;

constexpr const char* definitions[] = {
    "CREATE TABLE layouts (id INTEGER PRIMARY KEY AUTOINCREMENT, store TEXT NOT NULL, scope BLOB NOT NULL, "
    "description TEXT NOT NULL, UNIQUE (store, scope, description))",
    "CREATE TABLE entries (store TEXT, scope BLOB, key BLOB, layout INTEGER NOT NULL, value BLOB NOT NULL, "
    "saved_ms INTEGER NOT NULL, expires_ms INTEGER, PRIMARY KEY (store, scope, key)) WITHOUT ROWID",
    "CREATE INDEX entries_by_expiry ON entries (expires_ms) WHERE expires_ms IS NOT NULL"};

constexpr std::string_view entryColumns = "key, layout, value, saved_ms, coalesce(expires_ms, 0)";
constexpr std::string_view isLive = "(expires_ms IS NULL OR expires_ms > ?)";

CacheFile::Entry entryIn(const SqliteStatement& row) {
    return {row.bytesAt(0), row.intAt(1), row.bytesAt(2), row.intAt(3),
            row.intAt(4) > 0 ? std::optional(row.intAt(4)) : std::nullopt};
}

/// False for an empty database.
bool isCacheFile(SqliteDatabase& database) {
    SqliteStatement header(database,
                           "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
                           "FROM pragma_application_id, pragma_user_version");
    header.step();
    if (header.intAt(2) == 0)
        return false;
    if (header.intAt(0) != applicationId)
        throw RunError("{} is a database, but not a file of cache stores. Choose another \"path\".",
                       database.path());
    if (header.intAt(1) > CacheFile::formatVersion)
        throw RunError("{} was made by a newer Rowflow. Upgrade Rowflow, or choose another \"path\".",
                       database.path());
    return true;
}

}

StoreName storeNamedBy(const Json& settings, const std::filesystem::path& stateFolder) {
    const std::string& path = settings["path"].text();
    return {path.empty() ? CacheFile::defaultPath(stateFolder).string() : path, settings["store"].text()};
}

Json StoredLayout::toJson() const {
    Json list = Json::array();
    for (const auto& [name, type] : columns) {
        const int form = type.sample.isGuess ? guessedForm : static_cast<int>(type.encoding);
        list.items().push_back(
            Json::array({name, typeName(type.type), form, static_cast<int>(type.spelling.decimalMark)}));
        if (type.spelling.textCells == TextCells::All || !type.spelling.units.empty())
            list.items().back().items().push_back(spellingJson(type.spelling));
    }
    return Json::object({{"columns", list}, {"keyParts", keyParts}});
}

StoredLayout StoredLayout::fromJson(const Json& json) {
    StoredLayout layout{{}, static_cast<size_t>(json["keyParts"].toInt())};
    for (const Json& column : json["columns"].items()) {
        const std::vector<Json>& parts = column.items();
        layout.columns.push_back({parts.at(0).text(),
                                  {typeNamed(parts.at(1).text()).value_or(Type::Text),
                                   parts.at(2).toInt() == 0 ? Encoding::Value : Encoding::Spelled,
                                   {static_cast<char>(parts.at(3).toInt())},
                                   {.isGuess = parts.at(2).toInt() == guessedForm}}});
        if (parts.size() > 4)
            layout.columns.back().type.spelling = spellingFrom(parts[4]);
    }
    return layout;
}

int64_t CacheFile::nowMs() {
    return currentInstant().micros / 1000;
}

std::string CacheFile::scopeOf(const Json& shape) {
    const std::string text = shape.compact();
    return QCryptographicHash::hash(QByteArrayView(text), QCryptographicHash::Sha256).left(16).toStdString();
}

std::unique_ptr<SqliteDatabase> CacheFile::openExisting(const std::string& path) {
    if (std::error_code unreadable; !std::filesystem::exists(path, unreadable))
        return nullptr;
    auto database = std::make_unique<SqliteDatabase>(path, SqliteDatabase::Access::Read, patience);
    return isCacheFile(*database) ? std::move(database) : nullptr;
}

void CacheFile::create(const std::string& path) {
    if (openExisting(path))
        return;
    namespace fs = std::filesystem;
    const fs::path folder = fs::absolute(path).parent_path();
    if (std::error_code reported; fs::create_directories(folder, reported))
        fs::permissions(folder, fs::perms::owner_all, reported);
    // SQLite does not wait its turn to change the journal mode, so runs that start together take turns here.
    // The lock is on the folder, since closing any descriptor of a database drops SQLite's own locks on it.
    const int turn = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    const auto release = qScopeGuard([turn] { ::close(turn); });
    if (turn < 0 || ::flock(turn, LOCK_EX) != 0 ||
        (::mknod(path.c_str(), S_IFREG | 0600, 0) != 0 && errno != EEXIST))
        throw RunError("cannot create the cache file {}: {}. Choose another \"path\" or --state-dir.", path,
                       std::strerror(errno));

    SqliteDatabase database(path, SqliteDatabase::Access::Write, patience);
    if (isCacheFile(database))
        return;
    fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
    database.execute("PRAGMA journal_mode = WAL");
    database.execute("BEGIN IMMEDIATE");
    for (const char* definition : definitions)
        database.execute(definition);
    database.execute(fmt::format("PRAGMA application_id = {}", applicationId));
    database.execute(fmt::format("PRAGMA user_version = {}", formatVersion));
    database.execute("COMMIT");
}

CacheFile::CacheFile(SqliteDatabase& database)
    : database_(database),
      find_(database, fmt::format("SELECT {} FROM entries WHERE store = ? AND scope = ? AND key = ? AND {}",
                                  entryColumns, isLive)),
      put_(database, "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)"),
      remove_(database, "DELETE FROM entries WHERE store = ? AND scope = ? AND key = ?") {}

std::optional<CacheFile::Entry> CacheFile::find(const std::string& store, std::string_view scope,
                                                std::string_view key, int64_t now) {
    if (!find_.bindText(0, store).bindBytes(1, scope).bindBytes(2, key).bindInt(3, now).step())
        return std::nullopt;
    Entry entry = entryIn(find_);
    entry.key = key;
    entry.value = foundValue_.assign(entry.value);
    find_.reset();
    return entry;
}

void CacheFile::put(const std::string& store, std::string_view scope, const Entry& entry) {
    put_.bindText(0, store)
        .bindBytes(1, scope)
        .bindBytes(2, entry.key)
        .bindInt(3, entry.layout)
        .bindBytes(4, entry.value);
    put_.bindInt(5, entry.savedMs);
    (entry.expiresMs ? put_.bindInt(6, *entry.expiresMs) : put_.bindNull(6)).step();
}

void CacheFile::remove(const std::string& store, std::string_view key, std::string_view scope) {
    remove_.bindText(0, store).bindBytes(1, scope).bindBytes(2, key).step();
}

void CacheFile::removeExpired() {
    SqliteStatement(database_, "DELETE FROM entries WHERE expires_ms <= ?").bindInt(0, nowMs()).step();
}

uint64_t CacheFile::clear(const std::string& store) {
    // What a user clears should not linger in the file's free pages.
    database_.execute("PRAGMA secure_delete = ON");
    removeExpired();
    SqliteStatement(database_, "DELETE FROM entries WHERE store = ?").bindText(0, store).step();
    SqliteStatement changes(database_, "SELECT changes()");
    changes.step();
    return changes.intAt(0);
}

int64_t CacheFile::addLayout(const std::string& store, std::string_view scope, const StoredLayout& layout) {
    const std::string description = layout.toJson().compact();
    SqliteStatement add(database_, "INSERT INTO layouts (store, scope, description) VALUES (?, ?, ?) "
                                   "ON CONFLICT DO UPDATE SET store = store RETURNING id");
    add.bindText(0, store).bindBytes(1, scope).bindText(2, description).step();
    const int64_t id = add.intAt(0);
    add.step();
    return id;
}

std::map<int64_t, StoredLayout> CacheFile::layouts(const std::string& store, bool ofPuts) {
    SqliteStatement query(
        database_,
        "SELECT id, description FROM layouts WHERE store = ?1 AND (NOT ?2 OR (scope = x'' AND EXISTS "
        "(SELECT 1 FROM entries WHERE store = ?1 AND scope = x'' AND layout = id)))");
    std::map<int64_t, StoredLayout> found;
    for (query.bindText(0, store).bindInt(1, ofPuts ? 1 : 0); query.step();)
        found[query.intAt(0)] = StoredLayout::fromJson(Json::parse(query.bytesAt(1)));
    return found;
}

std::vector<CacheFile::StoreSummary> CacheFile::stores() {
    SqliteStatement query(
        database_,
        fmt::format("SELECT store, count(*), sum(length(key) + length(value)) FROM entries WHERE {} "
                    "GROUP BY store ORDER BY store",
                    isLive));
    std::vector<StoreSummary> summaries;
    for (query.bindInt(0, nowMs()); query.step();)
        summaries.push_back({std::string(query.bytesAt(0)), static_cast<uint64_t>(query.intAt(1)),
                             static_cast<uint64_t>(query.intAt(2))});
    return summaries;
}

std::vector<std::string> CacheFile::keys(const std::string& store, std::string_view scope) {
    SqliteStatement query(database_, "SELECT key FROM entries WHERE store = ? AND scope = ? ORDER BY key");
    std::vector<std::string> found;
    for (query.bindText(0, store).bindBytes(1, scope); query.step();)
        found.emplace_back(query.bytesAt(0));
    return found;
}

void CacheFile::forEachEntry(const std::string& store, size_t most,
                             const std::function<void(const Entry&)>& visit) {
    SqliteStatement query(
        database_, fmt::format("SELECT {} FROM entries WHERE store = ? AND {} ORDER BY scope, key LIMIT ?",
                               entryColumns, isLive));
    for (query.bindText(0, store).bindInt(1, nowMs()).bindInt(2, static_cast<int64_t>(most)); query.step();)
        visit(entryIn(query));
}

}
