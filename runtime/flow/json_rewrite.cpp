#include "runtime/flow/json_rewrite.h"

#include "runtime/values/json_scan.h"

#include <algorithm>
#include <map>
#include <optional>

namespace rowflow {
namespace {

constexpr std::string_view blanks = " \t\r\n";

/// A member or item as it is written.
struct Piece {
    /// The white space before it.
    std::string_view gap;
    /// For a member: its key, with the quotes and the colon.
    std::string_view label;
    std::string_view value;
    std::string key;
};

struct Container {
    std::vector<Piece> pieces;
    /// The white space before the closing bracket.
    std::string_view tail;
};

std::string_view blanksBefore(std::string_view text, const char* at) {
    const std::string_view before(text.data(), at);
    return before.substr(before.find_last_not_of(blanks) + 1);
}

Container split(std::string_view text) {
    Container container{.tail = blanksBefore(text, &text.back())};
    for (JsonChildren child(text); child.next();) {
        const bool isMember = !child.key().empty();
        const char* start = (isMember ? child.key() : child.value()).data();
        container.pieces.push_back({blanksBefore(text, start),
                                    {start, child.value().data()},
                                    child.value(),
                                    isMember ? jsonStringContent(child.key()) : ""});
    }
    return container;
}

/// A member or item of the new text.
struct Entry {
    const Piece* written;
    const Json* before;
    const Json* after;
    std::string key;
};

std::vector<Entry> matchMembers(const Container& written, const Json& before, const Json& after) {
    std::vector<Entry> entries;
    for (const Piece& piece : written.pieces) {
        if (after.has(piece.key) || !before.has(piece.key))
            entries.push_back({&piece, &before[piece.key], &after[piece.key], piece.key});
    }
    auto next = entries.begin();
    for (const auto& [key, value] : after.members()) {
        if (const auto known = std::ranges::find(entries, key, &Entry::key); known != entries.end())
            next = known + 1;
        else if (!before.has(key) || before[key] != value)
            next = entries.insert(next, {nullptr, nullptr, &value, key}) + 1;
    }
    return entries;
}

/// Pairs items that are equal or have the same "id", and then those left over at the same position.
std::vector<Entry> matchItems(const Container& written, const Json& before, const Json& after) {
    const auto identity = [](const Json& item) { return (item.has("id") ? item["id"] : item).compact(); };
    std::multimap<std::string, size_t> unused;
    for (size_t i = 0; i < written.pieces.size(); ++i)
        unused.emplace(identity(before.items()[i]), i);
    std::vector<bool> used(written.pieces.size());
    std::vector<Entry> entries;
    for (const Json& item : after.items()) {
        Entry& entry = entries.emplace_back(Entry{nullptr, nullptr, &item});
        if (const auto [first, last] = unused.equal_range(identity(item)); first != last) {
            entry = {&written.pieces[first->second], &before.items()[first->second], &item};
            used[first->second] = true;
            unused.erase(first);
        }
    }
    for (size_t i = 0; i < std::min(entries.size(), used.size()); ++i) {
        if (!entries[i].written && !used[i])
            entries[i] = {&written.pieces[i], &before.items()[i], entries[i].after};
    }
    return entries;
}

void appendNew(std::string& out, const Json& value, std::string_view gap) {
    const size_t lineEnd = gap.rfind('\n');
    if (lineEnd == std::string_view::npos) {
        out += value.spaced();
        return;
    }
    const size_t start = out.size();
    value.appendIndented(out, gap.size() - lineEnd - 1);
    if (gap.find('\r') == std::string_view::npos)
        return;
    for (size_t at = start; (at = out.find('\n', at)) != std::string::npos; at += 2)
        out.insert(at, 1, '\r');
}

void appendRewritten(std::string& out, std::string_view text, const Json& before, const Json& after,
                     std::string_view gap) {
    if (before == after) {
        out += text;
        return;
    }
    const bool objects = text.front() == '{' && after.isObject();
    const bool arrays = text.front() == '[' && after.isArray();
    const Container written = objects || arrays ? split(text) : Container();
    // Matching members takes quadratic time, and a lookup's map may have very many.
    constexpr size_t mostMatched = 2000;
    if (written.pieces.empty() || std::max(before.members().size(), after.members().size()) > mostMatched)
        return appendNew(out, after, gap);

    const std::string_view firstGap = written.pieces.front().gap;
    const std::string_view lastGap = written.pieces.back().gap;
    const std::string_view usualGap = written.pieces.size() == 1 && lastGap.empty() ? " " : lastGap;
    const std::vector<Entry> entries =
        objects ? matchMembers(written, before, after) : matchItems(written, before, after);
    out += text.front();
    for (const Entry& entry : entries) {
        const bool isFirst = &entry == &entries.front();
        const bool keepsGap = entry.written && entry.written != &written.pieces.front();
        const std::string_view ownGap = isFirst ? firstGap : keepsGap ? entry.written->gap : usualGap;
        out.append(isFirst ? "" : ",").append(ownGap);
        if (entry.written) {
            out += entry.written->label;
            appendRewritten(out, entry.written->value, *entry.before, *entry.after, ownGap);
            continue;
        }
        if (objects) {
            appendJsonString(out, entry.key);
            out += ": ";
        }
        appendNew(out, *entry.after, ownGap);
    }
    out.append(entries.empty() ? "" : written.tail) += text.back();
}

}

std::string rewriteJson(std::string_view text, const Json& before, const Json& after) {
    const size_t start = text.find_first_not_of(blanks);
    const size_t end = endOfJsonValue(text, start);
    std::string out(text.substr(0, start));
    appendRewritten(out, text.substr(start, end - start), before, after, "\n");
    return out.append(text.substr(end));
}

}
