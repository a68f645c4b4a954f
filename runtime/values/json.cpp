#include "runtime/values/json.h"

#include <algorithm>
#include <charconv>

namespace rowflow {
namespace {

/// Appends the value on one line, and gives up once `out` is longer than `limit`.
void appendInline(std::string& out, const Json& json, bool spaced, size_t limit) {
    if (json.isString())
        return appendJsonString(out, json.text());
    if (!json.isArray() && !json.isObject()) {
        out += json.isNull() ? "null" : json.text();
        return;
    }
    out += json.isArray() ? '[' : '{';
    const size_t count = json.items().size() + json.members().size();
    for (size_t i = 0; i < count && out.size() <= limit; ++i) {
        out += i == 0 ? "" : spaced ? ", " : ",";
        if (json.isObject()) {
            appendJsonString(out, json.members()[i].key);
            out += spaced ? ": " : ":";
        }
        appendInline(out, json.isArray() ? json.items()[i] : json.members()[i].value, spaced, limit);
    }
    out += json.isArray() ? ']' : '}';
}

void appendPretty(std::string& out, const Json& json, size_t indent) {
    const size_t start = out.size();
    const size_t limit = out.rfind('\n') + 1 + 100;
    const size_t count = json.items().size() + json.members().size();
    appendInline(out, json, true, count == 0 ? std::string::npos : limit);
    if (count == 0 || (out.size() <= limit && indent > 0))
        return;
    out.resize(start);
    out += json.isArray() ? '[' : '{';
    for (size_t i = 0; i < count; ++i) {
        out.append(i == 0 ? "\n" : ",\n").append(indent + 2, ' ');
        if (json.isObject()) {
            appendJsonString(out, json.members()[i].key);
            out += ": ";
        }
        appendPretty(out, json.isArray() ? json.items()[i] : json.members()[i].value, indent + 2);
    }
    out.append("\n").append(indent, ' ') += json.isArray() ? ']' : '}';
}

}

Json::Json() = default;
Json::Json(bool value) : kind_(Kind::Bool), text_(value ? "true" : "false") {}
Json::Json(std::string text) : kind_(Kind::String), text_(std::move(text)) {}
Json::Json(std::string_view text) : Json(std::string(text)) {}
Json::Json(const char* text) : Json(std::string(text)) {}

Json Json::number(std::string spelling) {
    Json json(std::move(spelling));
    json.kind_ = Kind::Number;
    return json;
}

Json Json::array() {
    return array({});
}

Json Json::array(std::vector<Json> items) {
    Json json;
    json.kind_ = Kind::Array;
    json.items_ = std::move(items);
    return json;
}

Json Json::object() {
    return object({});
}

Json Json::object(std::vector<Member> members) {
    Json json;
    json.kind_ = Kind::Object;
    json.members_ = std::move(members);
    return json;
}

double Json::toDouble() const {
    double value = 0;
    if (isNumber())
        std::from_chars(text_.data(), text_.data() + text_.size(), value);
    return value;
}

int64_t Json::toInt() const {
    int64_t value = 0;
    if (isNumber())
        std::from_chars(text_.data(), text_.data() + text_.size(), value);
    return value;
}

const Json& Json::operator[](std::string_view key) const {
    static const Json absent;
    const auto found = std::ranges::find(members_, key, &Member::key);
    return found == members_.end() ? absent : found->value;
}

bool Json::has(std::string_view key) const {
    return std::ranges::find(members_, key, &Member::key) != members_.end();
}

Json& Json::set(std::string_view key, Json value) {
    kind_ = Kind::Object;
    const auto found = std::ranges::find(members_, key, &Member::key);
    if (found != members_.end())
        return found->value = std::move(value);
    return members_.emplace_back(Member{std::string(key), std::move(value)}).value;
}

void Json::remove(std::string_view key) {
    std::erase_if(members_, [&](const Member& member) { return member.key == key; });
}

std::string Json::compact() const {
    std::string out;
    appendInline(out, *this, false, std::string::npos);
    return out;
}

std::string Json::pretty() const {
    std::string out;
    appendPretty(out, *this, 0);
    return out + '\n';
}

void Json::appendIndented(std::string& out, size_t indent) const {
    appendPretty(out, *this, indent);
}

std::string Json::spaced() const {
    std::string out;
    appendInline(out, *this, true, std::string::npos);
    return out;
}

// Clang 14 crashes on the defaulted form, which is recursive.
bool Json::operator==(const Json& other) const {
    return kind_ == other.kind_ && text_ == other.text_ && items_ == other.items_ &&
           members_ == other.members_;
}

char* writeJsonString(char* out, std::string_view text) {
    *out++ = '"';
    for (const char c : text) {
        if (static_cast<unsigned char>(c) >= 0x20 && c != '"' && c != '\\') {
            *out++ = c;
        } else if (const size_t known = std::string_view("\"\\\b\f\n\r\t").find(c);
                   known != std::string_view::npos) {
            *out++ = '\\';
            *out++ = "\"\\bfnrt"[known];
        } else {
            out = fmt::format_to(out, "\\u{:04x}", static_cast<int>(c));
        }
    }
    *out++ = '"';
    return out;
}

void appendJsonString(std::string& out, std::string_view text) {
    const size_t start = out.size();
    out.resize(start + jsonStringRoom(text.size()));
    out.resize(writeJsonString(out.data() + start, text) - out.data());
}

}
