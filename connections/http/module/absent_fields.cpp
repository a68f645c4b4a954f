#include "connections/http/module/absent_fields.h"

#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

constexpr size_t recordsSampled = 20;
constexpr size_t mostPaths = 2000;
constexpr int mostDepth = 5;

}

void AbsentFields::see(const std::vector<JsonToken>& records) {
    const std::lock_guard lock(mutex_);
    for (const JsonToken& record : records) {
        std::erase_if(absent_, [&](const std::string& field) { return accountsFor(record, field); });
        if (absent_.empty())
            return;
        if (++recordsSeen_ <= recordsSampled)
            collectPaths(record, "", 0);
    }
}

void AbsentFields::collectPaths(const JsonToken& value, const std::string& path, int depth) {
    if (depth > mostDepth || paths_.size() >= mostPaths)
        return;
    if (depth > 0)
        paths_.insert(path);
    const std::string start = depth > 0 ? path + '.' : "";
    if (value.text.starts_with('[') && !isEmptyJson(value))
        collectPaths(jsonItems(value).front(), start + '0', depth + 1);
    for (const auto& [name, child] : jsonMembers(value))
        collectPaths(child, start + name, depth + 1);
}

std::vector<std::string> AbsentFields::warnings(const std::string& title) const {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> sentences;
    for (const std::string& field : recordsSeen_ > 0 ? absent_ : std::set<std::string>()) {
        // The same name deeper down, as where "recordPath" is missing, is likelier than a slip.
        const auto deeper = std::ranges::find_if(
            paths_, [ending = '.' + field](const std::string& path) { return path.ends_with(ending); });
        sentences.push_back(
            fmt::format("no record from {} has the field {}, so it is NULL. {}", title, inQuotes(field),
                        deeper != paths_.end() ? fmt::format("Did you mean {}?", inQuotes(*deeper))
                                               : suggestName(field, {paths_.begin(), paths_.end()})));
    }
    return sentences;
}

}
