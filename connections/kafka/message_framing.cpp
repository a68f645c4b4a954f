#include "connections/kafka/message_framing.h"

#include "runtime/text/utf8.h"
#include "runtime/values/json.h"

namespace rowflow {
namespace {

using namespace std::string_view_literals;

/// A header that names the schema of what follows. The first that fits counts.
struct Framing {
    std::string_view start;
    size_t size;
    bool mayHoldJson;
    std::string_view description;
};

constexpr std::string_view registryDescription =
    "in Schema Registry framing around something other than JSON, such as Avro or Protobuf";

constexpr Framing framings[] = {
    // Apicurio's ids have eight bytes. Confluent's have four and are never 0, or else are a GUID.
    {"\0\0\0\0\0"sv, 9, true, registryDescription},
    {"\0"sv, 5, true, registryDescription},
    {"\1"sv, 17, true, registryDescription},
    {"\3\0"sv, 18, true,
     "in AWS Glue Schema Registry framing around something other than JSON, such as Avro or Protobuf"},
    {"\3\5"sv, 18, false, "in compressed AWS Glue Schema Registry framing"},
    {"\xC3\1"sv, 10, false, "in Avro's single-object encoding"}};

const Framing* framingOf(std::string_view bytes) {
    for (const Framing& framing : framings) {
        if (bytes.starts_with(framing.start))
            return bytes.size() > framing.size ? &framing : nullptr;
    }
    return nullptr;
}

}

std::optional<std::string_view> afterFraming(std::string_view bytes) {
    const Framing* framing = framingOf(bytes);
    return framing && framing->mayHoldJson ? std::optional(bytes.substr(framing->size)) : std::nullopt;
}

std::string_view describeBinary(std::string_view bytes) {
    const Framing* framing = framingOf(bytes);
    return framing ? framing->description : "binary, and not UTF-8 text";
}

std::optional<std::string> messageText(std::string_view bytes) {
    if (!startsAsBinary(bytes))
        return firstInvalidUtf8(bytes) || bytes.find('\0') != bytes.npos ? std::nullopt
                                                                         : std::optional(std::string(bytes));
    const std::string_view json = afterFraming(bytes).value_or("");
    // The length before an Avro string can look like white space.
    if (json.empty() || static_cast<unsigned char>(json.front()) <= ' ' || firstInvalidUtf8(json))
        return std::nullopt;
    try {
        const Json value = Json::parse(json);
        return value.isString() ? value.text() : std::string(json);
    } catch (const JsonSyntaxError&) {
        return std::nullopt;
    }
}

}
