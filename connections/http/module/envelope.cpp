#include "connections/http/module/envelope.h"

#include <charconv>

namespace rowflow {
namespace {

std::string_view unquoted(const JsonToken& value) {
    return value.kind == JsonString ? value.text.substr(1, value.text.size() - 2) : value.text;
}

}

std::string wordOf(std::string_view name) {
    std::string word;
    // Without a namespace, as in hydra:next.
    for (const char c : name.substr(name.rfind(':') + 1)) {
        if (isAsciiLetter(c) || isDigit(c))
            word += lowerAscii(c);
    }
    return word;
}

bool ReplyObject::Member::isBlank() const {
    const std::string_view text = unquoted(value);
    return value.kind == JsonNested ? isEmptyJson(value)
                                    : text.empty() || text == "null" || text == "0" || truth() == false;
}

std::optional<bool> ReplyObject::Member::truth() const {
    const std::string_view text = unquoted(value);
    if (equalIgnoringAsciiCase(text, "true") || text == "1")
        return true;
    if (equalIgnoringAsciiCase(text, "false") || text == "0")
        return false;
    return std::nullopt;
}

std::optional<int64_t> ReplyObject::Member::count() const {
    const std::string_view text = unquoted(value);
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

ReplyObject::ReplyObject(const JsonToken& value, std::string path) : path(std::move(path)) {
    for (auto& [name, child] : jsonMembers(value)) {
        std::string word = wordOf(name);
        members.push_back({std::move(name), std::move(word), child});
    }
}

const ReplyObject::Member* ReplyObject::find(std::initializer_list<std::string_view> words) const {
    const auto found = std::ranges::find_if(members, [&](const Member& member) { return member.is(words); });
    return found == members.end() ? nullptr : &*found;
}

std::string ReplyObject::pathOf(const Member& member) const {
    return path.empty() ? member.name : path + '.' + member.name;
}

bool ReplyObject::hasId() const {
    const auto isId = [](const Member& member) {
        const std::string& name = member.name;
        return !member.isBlank() &&
               (member.is({"id", "uuid", "guid"}) || name.ends_with("_id") || name.ends_with("Id") ||
                name.ends_with("ID")) &&
               !member.is({"requestid", "reqid", "traceid", "correlationid", "errorid", "logid", "debugid",
                           "rayid", "sessionid", "scrollid", "queryid", "searchid", "responseid"});
    };
    return std::ranges::any_of(members, isId) && !find({"jsonrpc"});
}

std::vector<ReplyObject> envelopeOf(const JsonToken& root, std::string_view recordPath) {
    std::vector<ReplyObject> envelope;
    JsonToken value = root;
    for (size_t start = 0; start < recordPath.size();) {
        const std::string_view rest = recordPath.substr(start);
        std::string place(recordPath.substr(0, std::max<size_t>(start, 1) - 1));
        if (value.text.starts_with('[')) {
            const std::string_view index = rest.substr(0, rest.find('.'));
            // As in [{"page": 1, "pages": 6}, [...]].
            if (recordPath == "1" && !isEmptyJson(value))
                envelope.emplace_back(jsonItems(value).front(), "0");
            const std::optional<JsonToken> item = jsonAt(value, index);
            if (!item)
                break;
            value = *item;
            start += index.size() + 1;
            continue;
        }
        std::vector<ReplyObject::Member>& members = envelope.emplace_back(value, std::move(place)).members;
        const auto step = std::ranges::find_if(
            members, [&](const ReplyObject::Member& member) { return pathStartsWith(rest, member.name); });
        if (step == members.end())
            break;
        value = step->value;
        start += step->name.size() + 1;
        members.erase(step);
    }
    return envelope;
}

}
