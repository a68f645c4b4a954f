#pragma once

#include "connections/formats/json/json_input.h"
#include "connections/http/module/http_message.h"
#include "runtime/columns/column.h"

namespace rowflow {

/// The checked JSON of a reply, read in place so that numbers keep their digits and keys their order.
class JsonReply {
public:
    /// Throws BackendError if it is not JSON.
    explicit JsonReply(const HttpReply& reply);

    const JsonSource& text() const { return text_; }
    const JsonToken& root() const { return root_; }
    /// Empty for null, or where there is nothing.
    std::string textAt(std::string_view path) const;

    static std::optional<JsonReply> ifJson(const HttpReply& reply);

private:
    JsonSource text_;
    JsonToken root_;
};

/// The value at a path such as `tags.0.name`, in which -1 is the last item. A key may hold dots. The empty
/// path is the value itself.
std::optional<JsonToken> jsonAt(const JsonToken& value, std::string_view path);
/// The items of an array, none for null, or else the value itself.
std::vector<JsonToken> jsonItems(const JsonToken& value);
/// None unless it is an object.
std::vector<std::pair<std::string, JsonToken>> jsonMembers(const JsonToken& value);
/// A string's content, nothing for null, or else the JSON.
std::string jsonText(const JsonToken& value);
/// [] or {}.
bool isEmptyJson(const JsonToken& value);

/// Whether the first steps of the path are this key.
bool pathStartsWith(std::string_view path, std::string_view key);
/// Whether the record has the path, or else shows why not: by a null on the way, or an array that is too
/// short.
bool accountsFor(const JsonToken& record, std::string_view path);

/// The values at `path` in each record, NULL where there is none. Strings lose their quotes, unless the
/// type is JSON.
std::shared_ptr<Column> jsonCells(const std::vector<JsonToken>& records, std::string_view path, Type type);

}
