#include "app/flowrun/commands.h"
#include "runtime/flow/column_set_setting.h"
#include "runtime/plan/rewrite_options.h"

#include <algorithm>

namespace rowflow {
namespace {

// The schema accepts every flow that runs. It cannot know what a reference stands for, or a file's columns.

Json ofType(std::vector<Json> types) {
    return Json::object({{"type", types.size() == 1 ? types.front() : Json::array(types)}});
}

Json anyOf(std::vector<Json> schemas) {
    return Json::object({{"anyOf", Json::array(std::move(schemas))}});
}

Json textLike(const char* pattern) {
    return Json::object({{"type", "string"}, {"pattern", pattern}});
}

Json listOf(Json item) {
    return Json::object({{"type", "array"}, {"items", std::move(item)}});
}

Json mapOf(Json value) {
    return Json::object({{"type", "object"}, {"additionalProperties", std::move(value)}});
}

Json recordOf(std::vector<Json::Member> members, std::vector<Json> required) {
    Json schema = Json::object({{"type", "object"},
                                {"properties", Json::object(std::move(members))},
                                {"additionalProperties", false}});
    if (!required.empty())
        schema.set("required", Json::array(std::move(required)));
    return schema;
}

Json described(Json schema, std::string_view help) {
    if (!help.empty())
        schema.set("description", help);
    return schema;
}

Json settingsSchema(const Settings& settings);

/// The forms that a setting's value may have.
std::vector<Json> formsOf(const Setting& setting) {
    const Json reference = textLike(R"(\$\{)");
    std::vector<Json> forms;
    switch (setting.kind) {
    case SettingKind::Bool:
        forms = {
            ofType({"boolean"}), Json::object({{"enum", Json::array({0, 1})}}), reference,
            textLike(
                R"(^\s*([Tt]([Rr][Uu][Ee])?|[Ff]([Aa][Ll][Ss][Ee])?|[Yy]([Ee][Ss])?|[Nn][Oo]?|[Oo]([Nn]|[Ff]{2})|[01])\s*$)")};
        break;
    case SettingKind::Integer:
    case SettingKind::Number:
        forms = {ofType({setting.kind == SettingKind::Integer ? "integer" : "number"}), reference,
                 textLike(R"(^\s*[-+.0-9][-+.0-9eE]*\s*$)")};
        if (setting.minimum)
            forms.front().set("minimum", *setting.minimum);
        if (setting.maximum)
            forms.front().set("maximum", *setting.maximum);
        break;
    case SettingKind::Choice:
        forms = {Json::object({{"enum", Json::array({setting.choices.begin(), setting.choices.end()})}}),
                 reference};
        break;
    case SettingKind::List:
        forms = {listOf(anyOf(formsOf(setting.parts.front())))};
        break;
    case SettingKind::Map:
        forms = {mapOf(anyOf(formsOf(setting.parts.front())))};
        break;
    case SettingKind::Record:
        forms = {settingsSchema(setting.parts)};
        if (!setting.shorthand.empty())
            forms.push_back(ofType({"string"}));
        break;
    case SettingKind::Scalar:
        forms = {ofType({"string", "number", "boolean", "null"})};
        break;
    default:
        forms = {ofType({"string", "number", "boolean"})};
    }
    if (setting.perRow)
        forms.push_back(recordOf({{"expression", ofType({"string"})}}, {"expression"}));
    if (setting.takesSets)
        forms.push_back(Json::object({{"$ref", "#/definitions/columnSet"}}));
    return forms;
}

bool mustBeGiven(const Setting& setting) {
    return setting.required && setting.defaultValue.isNull() && !setting.onlyWhen;
}

Json settingsSchema(const Settings& settings) {
    std::vector<Json::Member> members;
    std::vector<Json> required;
    for (const Setting& setting : settings) {
        std::vector<Json> forms = formsOf(setting);
        if (mustBeGiven(setting))
            required.emplace_back(setting.key);
        else
            forms.push_back(ofType({"null"}));
        Json schema = described(anyOf(std::move(forms)), setting.help);
        if (!setting.defaultValue.isNull())
            schema.set("default", setting.defaultValue);
        members.push_back({setting.key, std::move(schema)});
    }
    return recordOf(std::move(members), std::move(required));
}

/// An object whose "type" names one of `kinds`, and which then also fits what `schemaOf` gives for that.
template <class Kinds, class SchemaOf>
Json chosenByType(Json common, const Kinds& kinds, SchemaOf schemaOf) {
    std::vector<Json> names;
    std::vector<Json> cases;
    for (const auto& kind : kinds) {
        names.emplace_back(kind.type);
        const Json isKind = Json::object({{"type", Json::object({{"const", kind.type}})}});
        cases.push_back(
            Json::object({{"if", Json::object({{"properties", isKind}, {"required", Json::array({"type"})}})},
                          {"then", described(schemaOf(kind), kind.summary)}}));
    }
    cases.push_back(
        Json::object({{"properties", Json::object({{"type", Json::object({{"enum", Json::array(names)}})}})},
                      {"required", Json::array({"type"})}}));
    common.set("allOf", Json::array(std::move(cases)));
    return common;
}

/// For a connection, whose "type" stands among its settings.
template <class Kinds>
Json typedSettingsSchema(const Kinds& kinds) {
    return chosenByType(ofType({"object"}), kinds,
                        [](const auto& kind) { return settingsSchema(Settings{{"type"}} + kind.settings); });
}

Json flowSchema(const Registry& registry) {
    const Json text = ofType({"string"});
    Json pair = listOf(ofType({"number"}));
    pair.set("minItems", 2);
    pair.set("maxItems", 2);
    const Json node = chosenByType(
        recordOf({{"id", described(textLike("."), "Unique. Edges, error rows and reports use it.")},
                  {"type", text},
                  {"name", described(text, "Unique. Messages use it, and it defaults to the id.")},
                  {"position", pair},
                  {"disabled", described(ofType({"boolean"}), "The flow runs without the node.")},
                  {"config", described(ofType({"object"}), "The node's settings.")}},
                 {"id"}),
        registry.nodeTypes(), [](const NodeType& type) {
            Json schema =
                Json::object({{"properties", Json::object({{"config", settingsSchema(type.settings)}})}});
            if (std::ranges::any_of(type.settings, mustBeGiven))
                schema.set("required", Json::array({"config"}));
            return schema;
        });
    const Json port = described(textLike(R"(\.)"), "The id of a node, a dot and a port.");
    Json schema = recordOf(
        {{"$schema", text},
         {"version", Json::object({{"const", FlowDocument::version}})},
         {"description", text},
         {"parameters", described(mapOf(ofType({"string", "number", "boolean", "null"})),
                                  "Names with their defaults; null where -p must give the value.")},
         {"connections", mapOf(typedSettingsSchema(registry.connectionTypes()))},
         {"lookups", mapOf(typedSettingsSchema(registry.lookupTypes()))},
         {"lookupServer", settingsSchema(registry.lookupServer.settings)},
         {"rewrites", settingsSchema(rewriteSettings())},
         {"nodes", listOf(node)},
         {"edges", listOf(recordOf({{"from", port}, {"to", port}}, {"from", "to"}))},
         {"notes", listOf(recordOf({{"text", text}, {"position", pair}, {"size", pair}}, {"position"}))},
         {"groups", listOf(recordOf({{"label", text}, {"nodes", listOf(text)}}, {"nodes"}))}},
        {"version"});
    Json columnSet = described(settingsSchema(columnSetSettings()), "The columns that fit all of these.");
    columnSet.set("minProperties", 1);
    schema.set("definitions", Json::object({{"columnSet", columnSet}}));
    schema.members().insert(schema.members().begin(), {{"$schema", "http://json-schema.org/draft-07/schema#"},
                                                       {"title", "Rowflow flow"}});
    return schema;
}

}

Command schemaCommand() {
    return {"schema",
            {{"schema", "Print the JSON Schema of flow files."}},
            [](const CommandLine& line, const Registry& registry) -> int {
                line.expectArguments(0, 0, "schema");
                fmt::print("{}", flowSchema(registry).pretty());
                return Success;
            }};
}

}
