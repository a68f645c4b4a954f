#include "runtime/text/ascii.h"
#include "runtime/values/json.h"
#include "runtime/values/number_text.h"

#include <QJsonDocument>
#include <simdjson.h>

namespace rowflow {
namespace {

namespace ondemand = simdjson::ondemand;

Json read(ondemand::value value, int depth) {
    if (depth > Json::maxDepth)
        throw JsonSyntaxError("it is nested more than {} levels deep", Json::maxDepth);
    switch (value.type()) {
    case ondemand::json_type::array: {
        Json array = Json::array();
        for (const ondemand::value item : value.get_array())
            array.items().push_back(read(item, depth + 1));
        return array;
    }
    case ondemand::json_type::object: {
        Json object = Json::object();
        for (ondemand::field field : value.get_object()) {
            std::string key(field.unescaped_key().value());
            object.members().push_back({std::move(key), read(field.value(), depth + 1)});
        }
        return object;
    }
    case ondemand::json_type::string:
        return value.get_string().value();
    default:
        const std::string_view token = trimAscii(value.raw_json_token());
        if (token == "true" || token == "false")
            return token == "true";
        if (token == "null")
            return {};
        if (!isJsonNumber(token))
            throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
        return Json::number(std::string(token));
    }
}

/// simdjson does not say where a fault is; Qt's parser does.
[[noreturn]] void explainFault(std::string_view text) {
    QJsonParseError fault;
    QJsonDocument::fromJson(QByteArray::fromRawData(text.data(), static_cast<qsizetype>(text.size())),
                            &fault);
    if (fault.error == QJsonParseError::NoError || trimAscii(text).empty())
        throw JsonSyntaxError("it is not valid JSON");
    const std::string_view before = text.substr(0, std::max(fault.offset, 1) - 1);
    throw JsonSyntaxError("line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                          before.size() - (before.rfind('\n') + 1) + 1, fault.errorString().toStdString());
}

}

Json Json::parse(std::string_view text) {
    // Inside an array a lone scalar reads like any other value, and the marker shows that nothing trails.
    std::string wrapped;
    wrapped.reserve(text.size() + 4 + simdjson::SIMDJSON_PADDING);
    wrapped.append("[").append(text).append(",0]");
    thread_local ondemand::parser parser;
    try {
        ondemand::document document = parser.iterate(wrapped.data(), wrapped.size(), wrapped.capacity());
        Json both = read(document.get_value(), 0);
        if (both.items().size() == 2 && document.current_location().error() == simdjson::OUT_OF_BOUNDS)
            return std::move(both.items().front());
    } catch (const simdjson::simdjson_error&) {
    }
    explainFault(text);
}

}
