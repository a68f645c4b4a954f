#include "expressions/functions/key_arrays.h"

#include "runtime/functions/row_body.h"
#include "runtime/text/ascii.h"
#include "runtime/values/json_scan.h"

namespace rowflow {
namespace {

/// Adds the text to an array that is still open, or its items if it spells an array.
void appendItems(std::string& array, Text text) {
    const size_t before = array.size();
    array += before > 1 ? "," : "";
    try {
        if (trimAscii(text).starts_with('[')) {
            const std::string items = Json::parse(text).compact();
            array.append(items, 1, items.size() - 2).resize(items == "[]" ? before : array.size());
            return;
        }
    } catch (const JsonSyntaxError&) {
        // It is only text that starts with a bracket.
    }
    appendJsonString(array, text);
}

/// With null for a miss.
ColumnPtr valueArrays(const Column& arrays, const LookupMap& map) {
    std::vector<Text> items;
    std::vector<size_t> ends;
    for (size_t row = 0; row < arrays.size(); ++row) {
        for (JsonChildren children(arrays.texts()[row]); children.next();)
            items.push_back(children.value());
        ends.push_back(items.size());
    }
    const auto keys = makeColumn({Type::Text}, items.size());
    std::string buffer;
    for (size_t item = 0; item < items.size(); ++item) {
        if (items[item] == "null")
            keys->setNull(item);
        else
            keys->setText(item, jsonContent(items[item], buffer));
    }
    const ColumnPtr values = map.lookUp(*keys);
    auto result = makeColumn({Type::Json}, arrays.size());
    for (size_t row = 0, item = 0; row < arrays.size(); ++row) {
        for (buffer.assign(1, '['); item < ends[row]; ++item) {
            if (values->isNull(item))
                buffer += buffer.size() > 1 ? ",null" : "null";
            else
                appendItems(buffer, values->texts()[item]);
        }
        if (arrays.isNull(row))
            result->setNull(row);
        else
            result->setText(row, buffer += ']');
    }
    return result;
}

JsonText withFallback(Call& call, std::optional<JsonText> values, std::optional<Text> fallback) {
    if (!fallback)
        return values ? *values : call.null();
    std::string& array = call.scratch().append("[");
    for (JsonChildren items(values ? values->text : "[null]"); items.next();) {
        if (items.value() == "null")
            appendItems(array, *fallback);
        else
            array.append(array.size() > 1 ? "," : "").append(items.value());
    }
    return {call.keepText(array += ']')};
}

}

void addKeyArrayOperator(FunctionRegistry& functions) {
    functions.addOperator(keyArrayOperator,
                          {rowBody([](Call& call, Text key) {
                               std::string& array = call.scratch().append("[");
                               appendItems(array, key);
                               return JsonText{call.keepText(array += ']')};
                           }),
                           rowBody([](Call& call, JsonText key) -> JsonText {
                               if (key.text == "null")
                                   return call.null();
                               if (key.text.starts_with('['))
                                   return key;
                               return {call.keepText(call.scratch().append("[").append(key.text) += ']')};
                           })});
}

TermPtr lookUpEachTerm(const TermPtr& arrays, const NamedLookup& lookup, const TermPtr& fallback) {
    const TermPtr values = mapTerm(arrays, {Type::Json}, [lookup](const ColumnPtr& keys, RowErrors&) {
        return valueArrays(*keys, *lookup.current());
    });
    return callTerm(rowBody([](Call& call, std::optional<JsonText> found, std::optional<Text> other) {
                        return withFallback(call, found, other);
                    }),
                    {values, fallback});
}

}
