#include "connections/http/module/json_reply.h"

#include "connections/http/module/urls.h"
#include "runtime/text/byte_order_mark.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

/// Calls `visit(key, child)` until it gives true. In an array the key is empty.
template <class Visit>
void visitChildren(const JsonToken& container, Visit visit) {
    const JsonSyntax syntax;
    const char* const end = &container.text.back();
    for (const char* at = syntax.space(container.text.data() + 1); at < end;) {
        JsonToken key{};
        JsonToken child{};
        if (container.text.front() == '{')
            at = syntax.key(at, key);
        at = syntax.space(syntax.value(at, child));
        if (visit(key, child) || at == end)
            return;
        at = syntax.space(at + 1);
    }
}

}

JsonReply::JsonReply(const HttpReply& reply) : root_{} {
    const std::string_view body = withoutByteOrderMark(reply.body);
    const std::shared_ptr<char[]> memory = allocateText(body.size() + 1);
    std::fill_n(std::ranges::copy(body, memory.get()).out, textPadding + 1, '\0');
    text_ = {memory, {memory.get(), body.size()}};
    try {
        if (const std::optional<size_t> bad = firstInvalidUtf8(text_.text))
            JsonSyntax::expected(memory.get() + *bad, "UTF-8");
        const JsonSyntax syntax;
        if (const char* end = syntax.space(syntax.value(syntax.space(memory.get()), root_));
            end != text_.end())
            JsonSyntax::expected(end, "the end");
    } catch (const JsonFault& fault) {
        throw BackendError(
            "{} answered with status {}, but not in JSON (byte {} of {}: {}). Check the path, and that "
            "no log-in page stands in the way.",
            originOf(reply.url), reply.status, fault.at - memory.get(), body.size(), fault.problem);
    }
}

std::string JsonReply::textAt(std::string_view path) const {
    const std::optional<JsonToken> value = jsonAt(root_, path);
    return value ? jsonText(*value) : "";
}

std::optional<JsonReply> JsonReply::ifJson(const HttpReply& reply) {
    try {
        return JsonReply(reply);
    } catch (const BackendError&) {
        return std::nullopt;
    }
}

std::optional<JsonToken> jsonAt(const JsonToken& value, std::string_view path) {
    if (path.empty())
        return value;
    std::optional<JsonToken> found;
    if (value.kind != JsonNested)
        return found;
    if (value.text.starts_with('[') && pathStartsWith(path, "-1"))
        return isEmptyJson(value)
                   ? found
                   : jsonAt(jsonItems(value).back(), path.substr(std::min<size_t>(path.size(), 3)));
    std::string spelled;
    size_t index = 0;
    visitChildren(value, [&](const JsonToken& key, const JsonToken& child) {
        const std::string_view name = key.text.empty()     ? spelled = std::to_string(index++)
                                      : key.needsRewriting ? spelled = jsonStringContent(key.text)
                                                           : key.text.substr(1, key.text.size() - 2);
        if (path == name)
            found = child;
        else if (path.starts_with(name) && path[name.size()] == '.')
            found = jsonAt(child, path.substr(name.size() + 1));
        return found.has_value();
    });
    return found;
}

std::vector<JsonToken> jsonItems(const JsonToken& value) {
    if (!value.text.starts_with('['))
        return value.kind == JsonNull ? std::vector<JsonToken>() : std::vector{value};
    std::vector<JsonToken> items;
    visitChildren(value, [&](const JsonToken&, const JsonToken& item) {
        items.push_back(item);
        return false;
    });
    return items;
}

std::vector<std::pair<std::string, JsonToken>> jsonMembers(const JsonToken& value) {
    std::vector<std::pair<std::string, JsonToken>> members;
    if (value.text.starts_with('{')) {
        visitChildren(value, [&](const JsonToken& key, const JsonToken& child) {
            members.emplace_back(jsonStringContent(key.text), child);
            return false;
        });
    }
    return members;
}

std::string jsonText(const JsonToken& value) {
    return value.kind == JsonString ? jsonStringContent(value.text)
                                    : std::string(value.kind == JsonNull ? "" : value.text);
}

bool isEmptyJson(const JsonToken& value) {
    return value.kind == JsonNested && trimAscii(value.text.substr(1)).size() == 1;
}

bool pathStartsWith(std::string_view path, std::string_view key) {
    return path.starts_with(key) && (path.size() == key.size() || path[key.size()] == '.');
}

bool accountsFor(const JsonToken& record, std::string_view path) {
    if (jsonAt(record, path))
        return true;
    for (size_t dot = path.rfind('.'); dot != std::string_view::npos && dot > 0;
         dot = path.rfind('.', dot - 1)) {
        const std::optional<JsonToken> parent = jsonAt(record, path.substr(0, dot));
        if (!parent)
            continue;
        const std::string_view rest = path.substr(dot + 1);
        const bool picksItem = !rest.empty() && (isDigit(rest.front()) || rest.front() == '-');
        return parent->kind == JsonNull || (picksItem && parent->text.starts_with('['));
    }
    return false;
}

std::shared_ptr<Column> jsonCells(const std::vector<JsonToken>& records, std::string_view path, Type type) {
    auto cells = makeColumn({type}, records.size());
    for (size_t row = 0; row < records.size(); ++row) {
        const std::optional<JsonToken> value = jsonAt(records[row], path);
        if (!value || value->kind == JsonNull) {
            cells->setNull(row);
            continue;
        }
        char* room = cells->startText(value->text.size());
        cells->texts()[row] = cells->finishText(value->kind == JsonString && type != Type::Json
                                                    ? writeJsonContent(room, value->text)
                                                    : writeCompactJson(room, value->text));
    }
    return cells;
}

}
