#include "nodes/read/bookmark.h"

#include "nodes/enrich/lookup/answer.h"
#include "runtime/columns/convert.h"

namespace rowflow {
namespace {

/// The byte is never part of UTF-8.
constexpr char endOfName = '\xFF';

}

std::optional<Bookmark> BookmarkEntry::load(CacheFile& file) const {
    const std::optional<CacheFile::Entry> entry = file.find(store.name, scope, key, CacheFile::nowMs());
    if (!entry)
        return std::nullopt;
    std::string_view rest = entry->value;
    const auto take = [&](size_t size) {
        if (size > rest.size())
            throw RunError("the store \"{0}\" in {1} is damaged. Start over with: flowrun cache clear {0}",
                           store.name, store.path);
        const std::string_view taken = rest.substr(0, size);
        rest.remove_prefix(size);
        return taken;
    };
    // All three are too short to have more than a byte for their length.
    const auto takeText = [&] { return std::string(take(static_cast<uint8_t>(take(1).front()))); };
    take(1);
    Bookmark bookmark{takeText(), takeText()};
    const size_t count = std::strtoull(takeText().c_str(), nullptr, 10);
    const std::string_view prints = take(std::min(count, rest.size()) * sizeof(RowPrint));
    bookmark.given.resize(prints.size() / sizeof(RowPrint));
    std::ranges::copy(prints, reinterpret_cast<char*>(bookmark.given.data()));
    bookmark.format = format;
    if (format == 1) {
        for (RowPrint& print : bookmark.given)
            print.identity = 0;
        std::ranges::sort(bookmark.given);
        return bookmark;
    }
    const auto takeName = [&] {
        const std::string_view name = take(rest.find(endOfName));
        take(1);
        return std::string(name);
    };
    for (std::vector<std::string>* names : {&bookmark.keyColumns, &bookmark.columns}) {
        for (size_t left = std::strtoull(takeName().c_str(), nullptr, 10); left > 0; --left)
            names->push_back(takeName());
    }
    if (!rest.empty()) {
        const std::string_view cells =
            take(bookmark.given.size() * bookmark.columns.size() * sizeof(uint32_t));
        bookmark.cells.resize(cells.size() / sizeof(uint32_t));
        std::ranges::copy(cells, reinterpret_cast<char*>(bookmark.cells.data()));
    }
    return bookmark;
}

/// The value is an answer with the columns of the layout, then the prints, the names of the columns
/// and the hashes of the cells.
void BookmarkEntry::save(CacheFile& file, const Bookmark& bookmark) const {
    const StoredLayout layout{{{"last", {Type::Text}}, {"from", {Type::Text}}, {"remembered", {Type::Text}}}};
    const std::vector<ColumnPtr> cells{textCell(bookmark.last), textCell(bookmark.from),
                                       textCell(std::to_string(bookmark.given.size()))};
    std::string value(packAnswers(cells, 1).row(0));
    value.append(reinterpret_cast<const char*>(bookmark.given.data()),
                 bookmark.given.size() * sizeof(RowPrint));
    for (const std::vector<std::string>* names : {&bookmark.keyColumns, &bookmark.columns}) {
        value.append(std::to_string(names->size())).append(1, endOfName);
        for (const std::string& name : *names)
            value.append(name).append(1, endOfName);
    }
    value.append(reinterpret_cast<const char*>(bookmark.cells.data()),
                 bookmark.cells.size() * sizeof(uint32_t));
    file.put(store.name, scope, {key, file.addLayout(store.name, scope, layout), value, CacheFile::nowMs()});
}

}
