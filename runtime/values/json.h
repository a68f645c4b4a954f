#pragma once

#include "runtime/diagnostics/errors.h"

#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

/// A JSON tree that keeps the order of keys and the spelling of numbers. For settings, not for rows.
class Json {
public:
    enum class Kind : uint8_t { Null, Bool, Number, String, Array, Object };
    struct Member;

    static constexpr int maxDepth = 512;

    // Not inline: Clang would then need Member before it is complete.
    Json();
    Json(bool value);
    Json(std::string text);
    Json(std::string_view text);
    Json(const char* text);
    template <class T>
    requires std::is_arithmetic_v<T> Json(T value) : Json(fmt::to_string(value)) { kind_ = Kind::Number; }

    static Json number(std::string spelling);
    static Json array();
    static Json array(std::vector<Json> items);
    static Json object();
    static Json object(std::vector<Member> members);

    /// Throws JsonSyntaxError.
    static Json parse(std::string_view text);

    Kind kind() const { return kind_; }
    bool isNull() const { return kind_ == Kind::Null; }
    bool isString() const { return kind_ == Kind::String; }
    bool isNumber() const { return kind_ == Kind::Number; }
    bool isArray() const { return kind_ == Kind::Array; }
    bool isObject() const { return kind_ == Kind::Object; }
    bool isTrue() const { return kind_ == Kind::Bool && text_ == "true"; }

    /// A string's content, or the spelling of a number or bool. Empty for the other kinds.
    const std::string& text() const { return text_; }
    /// 0 unless this is a number.
    double toDouble() const;
    int64_t toInt() const;

    const std::vector<Json>& items() const { return items_; }
    std::vector<Json>& items() { return items_; }
    const std::vector<Member>& members() const { return members_; }
    std::vector<Member>& members() { return members_; }

    /// The member's value, or a null where there is none.
    const Json& operator[](std::string_view key) const;
    bool has(std::string_view key) const;
    /// Replaces the member in its place, or adds it last. Makes a null an object.
    Json& set(std::string_view key, Json value);
    void remove(std::string_view key);

    std::string compact() const;
    /// Indented, with whatever fits in 100 columns kept on one line.
    std::string pretty() const;
    /// As `pretty` would write it inside a larger text, on a line that is indented by `indent`.
    void appendIndented(std::string& out, size_t indent) const;
    /// On one line, with a space after each comma and colon.
    std::string spaced() const;

    bool operator==(const Json& other) const;

private:
    Kind kind_ = Kind::Null;
    std::string text_;
    std::vector<Json> items_;
    std::vector<Member> members_;
};

struct Json::Member {
    std::string key;
    Json value;
    bool operator==(const Member&) const = default;
};

class JsonSyntaxError : public Error {
public:
    using Error::Error;
};

/// The room that `writeJsonString` needs for a text of `size` bytes.
constexpr size_t jsonStringRoom(size_t size) {
    return size * 6 + 2;
}

/// Writes the text quoted and escaped, and returns its end.
char* writeJsonString(char* out, std::string_view text);
void appendJsonString(std::string& out, std::string_view text);

}
