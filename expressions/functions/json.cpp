#include "expressions/functions/families.h"
#include "expressions/functions/json_index.h"
#include "expressions/functions/seeking.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/utf8.h"
#include "runtime/values/json_scan.h"

namespace rowflow {
namespace {

using Family = FunctionRegistry::Family;

JsonText unlessNull(Call& call, Text json) {
    if (json.empty() || json == "null")
        return call.null();
    return {json};
}

int64_t childCount(Text json) {
    int64_t count = 0;
    for (JsonChildren children(json); children.next();)
        ++count;
    return count;
}

/// Of members with the same key, the last counts.
Text memberOf(Call& call, Text json, Text key) {
    if (JsonIndex* index = indexIfRepeated(call, json))
        return index->member(key);
    std::string& buffer = call.scratch();
    Text found;
    for (JsonChildren members(json); json.starts_with('{') && members.next();) {
        // An escape is never shorter than what it stands for.
        if (members.key().size() >= key.size() + 2 && jsonContent(members.key(), buffer) == key)
            found = members.value();
    }
    return found;
}

Text itemOf(Call& call, Text json, int64_t position) {
    if (JsonIndex* index = indexIfRepeated(call, json)) {
        const std::vector<Text>& items = index->items();
        position += position < 0 ? std::ssize(items) : 0;
        return position >= 0 && position < std::ssize(items) ? items[position] : Text();
    }
    if (position < 0)
        position += childCount(json);
    for (JsonChildren items(json); json.starts_with('[') && position >= 0 && items.next(); --position) {
        if (position == 0)
            return items.value();
    }
    return {};
}

Text kindOf(Text json) {
    constexpr std::pair<char, Text> kinds[] = {{'{', "object"},  {'[', "array"},   {'"', "string"},
                                               {'t', "boolean"}, {'f', "boolean"}, {'n', "null"}};
    const auto* found = std::ranges::find(kinds, json.front(), &std::pair<char, Text>::first);
    return found == std::end(kinds) ? "number" : found->second;
}

/// Whether `test` holds for an item of the array, or for any other value itself.
template <class Test>
bool anyItem(Text json, Test test) {
    if (!json.starts_with('['))
        return test(json);
    for (JsonChildren items(json); items.next();) {
        if (test(items.value()))
            return true;
    }
    return false;
}

/// As `JsonIndex::holds`, by a scan.
bool holdsItem(Text array, Text wanted, std::string& buffer) {
    std::string wantedBuffer;
    const Text content = jsonContent(wanted, wantedBuffer);
    return wanted != "null" && anyItem(array, [&](Text item) {
               const bool neitherIsString = !item.starts_with('"') && !wanted.starts_with('"');
               return item != "null" && (neitherIsString ? compareJson(item, wanted) == 0
                                                         : jsonContent(item, buffer) == content);
           });
}

/// Whether `wanted` has an item that `array` holds; or with `isHeld` off, one that it lacks.
bool hasItemThat(bool isHeld, Call& call, Text array, Text wanted) {
    JsonIndex* index = indexIfRepeated(call, array);
    std::optional<JsonIndex> own;
    if (!index && wanted.starts_with('[') && std::min(array.size(), wanted.size()) >= leastIndexedJson)
        index = &own.emplace(array);
    return anyItem(wanted, [&](Text item) {
        return isHeld == (index ? index->holds(item) : holdsItem(array, item, call.scratch()));
    });
}

JsonText buildObject(Call& call, const Rest<AsJson>& parts) {
    if (parts.size() % 2 != 0)
        return call.fail("A JSON object is built from pairs of a key and a value, but one key has no value.");
    std::string& json = call.scratch().append("{");
    for (size_t i = 0; i < parts.size(); i += 2) {
        const Text key = parts[i].value_or(AsJson{"null"}).text;
        if (key == "null" || key.starts_with('{') || key.starts_with('['))
            return call.fail("{} cannot be the key of a JSON object. Give it text.", inQuotes(key));
        const Text quote = key.starts_with('"') ? "" : "\"";
        json.append(i > 0 ? "," : "").append(quote).append(key).append(quote).append(":");
        json += parts[i + 1].value_or(AsJson{"null"}).text;
    }
    return {call.keepText(json.append("}"))};
}

void addBuilding(const Family& family) {
    family.add({"JSON_OBJECT(key, value, …)", "An object with these members, in this order.",
                "JSON_OBJECT('id', 7, 'name', 'Ana')", R"({"id":7,"name":"Ana"})"},
               {rowBody([](Call& call, Rest<AsJson> parts) { return buildObject(call, parts); })});
    family.addAlias({"JSON_BUILD_OBJECT(key, value, …)", "The same as JSON_OBJECT.",
                     "JSON_BUILD_OBJECT('a', NULL)", R"({"a":null})"},
                    "JSON_OBJECT");
    family.add({"JSON_ARRAY(value, …)", "An array of these values. Also ARRAY[value, …].",
                "JSON_ARRAY(1.50, 'a', TRUE)", R"([1.50,"a",true])"},
               {rowBody([](Call& call, Rest<AsJson> items) {
                   std::string& json = call.scratch().append("[");
                   for (size_t i = 0; i < items.size(); ++i)
                       json.append(i > 0 ? "," : "").append(items[i].value_or(AsJson{"null"}).text);
                   return JsonText{call.keepText(json.append("]"))};
               })});
    family.addAlias(
        {"JSON_BUILD_ARRAY(value, …)", "The same as JSON_ARRAY.", "JSON_BUILD_ARRAY(1, NULL)", "[1,null]"},
        "JSON_ARRAY");
    family.add({"TO_JSON(value)", "The value as JSON. Text becomes a JSON string.",
                "JSON_TYPEOF(TO_JSON('[1]'))", "string"},
               {rowBody([](AsJson value) { return JsonText{value.text}; })});
    family.add(
        {"PARSE_JSON(text)", "The JSON that the text spells.", "PARSE_JSON('[1, [2, 3]]')[1]", "[2,3]"},
        {rowBody([](JsonText json) { return json; })});
}

void addReading(const Family& family) {
    family.add({"JSON_TYPEOF(json)", "object, array, string, number, boolean or null.", "JSON_TYPEOF('[]')",
                "array"},
               {rowBody([](Call& call, JsonText json) { return call.keepText(kindOf(json.text)); })});
    family.add({"JSON_ARRAY_LENGTH(array)", "The count of items.", "JSON_ARRAY_LENGTH('[1, [2, 3]]')", "2"},
               {rowBody([](Call& call, JsonText json) -> int64_t {
                   if (!json.text.starts_with('['))
                       return call.fail("{} is not a JSON array. Check with JSON_TYPEOF first.",
                                        inQuotes(json.text));
                   JsonIndex* index = indexIfRepeated(call, json.text);
                   return index ? std::ssize(index->items()) : childCount(json.text);
               })});
    family.add(
        {"MV_CONTAINS(array, value)",
         "Whether the array holds the value, or every item of a second array. A lone JSON value counts as "
         "an array of one.",
         R"(MV_CONTAINS('["red", "blue"]', 'red'))", "true"},
        {rowBody([](Call& call, JsonText array, AsJson wanted) {
            return !hasItemThat(false, call, array.text, wanted.text);
        })});
    family.add({"MV_OVERLAP(array, other)", "Whether the two arrays have an item in common.",
                "MV_OVERLAP('[1, 2]', JSON_ARRAY(2.0, 3))", "true"},
               {rowBody([](Call& call, JsonText array, JsonText other) {
                   // The longer one is the one to index.
                   if (array.text.size() < other.text.size())
                       std::swap(array, other);
                   return hasItemThat(true, call, array.text, other.text);
               })});
}

}

void addJsonFunctions(FunctionRegistry& functions) {
    functions.addOperator("->", {rowBody([](Call& call, JsonText json, Text key) {
                                     return unlessNull(call, memberOf(call, json.text, key));
                                 }),
                                 seeking(rowBody([](Call& call, JsonText json, int64_t index) {
                                     return unlessNull(call, itemOf(call, json.text, index));
                                 }))});
    const Family family = functions.family("JSON");
    addBuilding(family);
    addReading(family);
}

}
