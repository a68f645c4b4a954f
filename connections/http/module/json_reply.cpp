#include "connections/http/module/json_reply.h"

#include "connections/http/module/urls.h"
#include "runtime/text/byte_order_mark.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

JsonToken tokenOf(std::string_view value) {
    JsonToken token{};
    JsonSyntax().value(value.data(), token);
    return token;
}

/// Empty where there is none.
std::string_view valueAt(std::string_view json, std::string_view path) {
    if (path.empty())
        return json;
    JsonChildren child(json);
    if (json.starts_with('[') && pathStartsWith(path, "-1")) {
        while (child.next()) {
        }
        return valueAt(child.value(), path.substr(std::min<size_t>(path.size(), 3)));
    }
    std::string buffer;
    for (size_t index = 0; child.next(); ++index) {
        const std::string_view name =
            child.key().empty() ? buffer = std::to_string(index) : jsonContent(child.key(), buffer);
        if (!pathStartsWith(path, name))
            continue;
        if (const std::string_view found =
                valueAt(child.value(), path.substr(std::min(path.size(), name.size() + 1)));
            !found.empty())
            return found;
    }
    return {};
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
    const std::string_view found = valueAt(value.text, path);
    return found.empty() ? std::nullopt : std::optional(tokenOf(found));
}

std::vector<JsonToken> jsonItems(const JsonToken& value) {
    if (!value.text.starts_with('['))
        return value.kind == JsonNull ? std::vector<JsonToken>() : std::vector{value};
    std::vector<JsonToken> items;
    for (JsonChildren item(value.text); item.next();)
        items.push_back(tokenOf(item.value()));
    return items;
}

std::vector<std::pair<std::string, JsonToken>> jsonMembers(const JsonToken& value) {
    std::vector<std::pair<std::string, JsonToken>> members;
    for (JsonChildren member(value.text); value.text.starts_with('{') && member.next();)
        members.emplace_back(jsonStringContent(member.key()), tokenOf(member.value()));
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
