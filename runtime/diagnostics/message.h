#pragma once

#include <fmt/format.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace rowflow {

/// An argument of a message that names one of the node's settings. It is printed in double quotes.
struct SettingKey {
    std::string_view key;
};

/// What is wrong, as data. It is put into words only for a person, and no code takes those apart.
class Message {
public:
    /// Only the kinds that some code tells apart.
    enum class Code : uint8_t {
        Other,
        /// No typing mistake explains it.
        MissingColumn,
        /// Another has nearly that name.
        MisspelledColumn,
        /// The fix is the setting's help.
        MissingValue,
    };

    /// The faulty stretch of an expression.
    struct Excerpt {
        /// In bytes.
        size_t offset;
        size_t size;
        /// Such as `position 3 of "a + b"`.
        std::string words;
    };

    /// The faulty row, by the position in the plan of the node that numbered it.
    struct Row {
        size_t origin;
        uint64_t number;
        /// Such as "line 7 of orders.csv", or empty.
        std::string words;
    };

    /// Gives the name by which the reader knows the setting with this key.
    using Naming = std::function<std::string(const std::string& key)>;

    Message() = default;
    /// A plain sentence.
    template <class Text>
    requires std::is_constructible_v<std::string, Text> Message(Text text, Code code = Code::Other,
                                                                std::string fix = {})
        : code(code), fix(std::move(fix)), arguments_{{std::string(std::move(text))}} {}

    /// Beside a SettingKey, arguments take no format specifications.
    template <class... Args>
    static Message of(fmt::format_string<Args...> format, Args&&... args) {
        if constexpr ((std::is_same_v<std::decay_t<Args>, SettingKey> || ...)) {
            const fmt::string_view pattern = format;
            Message message;
            message.format_.assign(pattern.data(), pattern.size());
            message.arguments_ = {argumentOf(args)...};
            return message;
        } else {
            return fmt::format(format, std::forward<Args>(args)...);
        }
    }

    Code code = Code::Other;
    /// Such as "keys[0].column", or empty.
    std::string setting;
    std::optional<Excerpt> excerpt;
    std::optional<Row> row;
    /// Sentences on what to do, where the others do not say so.
    std::string fix;

    /// Just what is wrong.
    std::string fault(const Naming& naming = {}) const;
    /// The fault, its row and the fix.
    std::string sentences(const Naming& naming = {}) const;
    /// The same after the excerpt.
    std::string withExcerpt(const Naming& naming = {}) const;
    /// The same after the setting's key.
    std::string whole() const;

    Message about(std::string place) const;
    Message at(Excerpt stretch) const;
    /// As a fault in a part of the flow that has its own settings, such as a connection.
    Message within(std::string_view owner) const;
    /// With `change` applied to each text that can hold a value.
    Message transformed(const std::function<std::string(std::string)>& change) const;

private:
    struct Argument {
        std::string text;
        bool isSettingKey = false;
    };

    static Argument argumentOf(SettingKey setting) { return {std::string(setting.key), true}; }
    template <class Value>
    static Argument argumentOf(const Value& value) {
        return {fmt::format("{}", value)};
    }

    std::string format_ = "{}";
    std::vector<Argument> arguments_{1};
};

}

template <>
struct fmt::formatter<rowflow::SettingKey> : fmt::formatter<std::string_view> {
    auto format(rowflow::SettingKey setting, fmt::format_context& context) const {
        return fmt::format_to(context.out(), "\"{}\"", setting.key);
    }
};
