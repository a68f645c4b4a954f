#include "runtime/plan/registry.h"

#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

template <class Kinds, class Kind = typename Kinds::value_type>
const Kind* findType(const Kinds& kinds, std::string_view type) {
    const auto found = std::ranges::find(kinds, type, &Kind::type);
    return found == kinds.end() ? nullptr : &*found;
}

template <class Kinds, class Kind = typename Kinds::value_type>
const Kind& requireType(const Kinds& kinds, std::string_view type) {
    if (const Kind* found = findType(kinds, type))
        return *found;
    std::vector<std::string> known;
    known.reserve(kinds.size());
    for (const Kind& kind : kinds)
        known.push_back(kind.type);
    throw FlowError("there is no type {}. {} If it comes from a plugin, install that or give --plugin-path.",
                    inQuotes(type), suggestName(type, known));
}

template <class Kinds, class Kind>
void addType(Kinds& kinds, Kind kind) {
    if (findType(kinds, kind.type))
        throw Error("the type {} is already registered.", inQuotes(kind.type));
    kinds.push_back(std::move(kind));
}

}

const Settings& commonNodeSettings() {
    static const Settings settings{
        {.key = "description",
         .label = "Description",
         .help = "What the node is for. It has no effect on a run.",
         .advanced = true,
         .isVerbatim = true},
        {.key = "after",
         .kind = SettingKind::List,
         .label = "After",
         .help = "The ids of nodes that must have finished first.",
         .advanced = true,
         .parts = {{.isVerbatim = true, .namesNode = true}}},
        {"maxErrors",
         SettingKind::Integer,
         "Most row errors",
         "With `error` wired, the run fails at the first row error past this many.",
         {},
         false,
         true,
         {},
         0},
        {.key = "notify",
         .kind = SettingKind::Record,
         .label = "Notify",
         .help = "Which events send a row to the `notify` port.",
         .defaultValue = Json::object(),
         .advanced = true,
         .parts = {
             {.key = "on",
              .kind = SettingKind::List,
              .label = "Events",
              .help = "The events to send.",
              .defaultValue = Json::array({"failure"}),
              .parts = {{.kind = SettingKind::Choice,
                         .choices = {"success", "failure", "warning", "rowErrors", "lowMatchRate"},
                         .choiceLabels = {"Success", "Failure", "Warning", "Row errors", "Low match rate"}}}},
             {.key = "minMatchRate",
              .kind = SettingKind::Number,
              .label = "Lowest match rate",
              .help = "Sends `lowMatchRate` when a smaller share of the rows matched.",
              .minimum = 0,
              .maximum = 1},
             {.key = "everyMs",
              .kind = SettingKind::Integer,
              .label = "On a stream, every (ms)",
              .help = "How often a stream sends `rowErrors` and `lowMatchRate`, about the rows since then.",
              .defaultValue = 60'000,
              .minimum = 0,
              .maximum = 1e12}}}};
    return settings;
}

NodeType withCommonParts(NodeType type) {
    type.outputs.push_back(
        {"error", "Rows that the node could not process, with the reason.", PortKind::Error});
    type.outputs.push_back(
        {"notify", "A row for each event in the node's `notify` setting.", PortKind::Notify});
    for (const Setting& setting : commonNodeSettings()) {
        if (std::ranges::count(type.settings, setting.key, &Setting::key) == 0)
            type.settings.push_back(setting);
    }
    return type;
}

std::span<const Setting> ownSettingsOf(const NodeType& type) {
    const auto isCommon = [](const Setting& setting) {
        return std::ranges::any_of(commonNodeSettings(), [&](const Setting& common) {
            return common.key == setting.key && common.help == setting.help;
        });
    };
    return {type.settings.begin(), std::ranges::find_if(type.settings, isCommon)};
}

void Registry::add(NodeType type) {
    addType(nodeTypes_, withCommonParts(std::move(type)));
}

void Registry::add(ConnectionType type) {
    addType(connectionTypes_, std::move(type));
}

void Registry::add(LookupType type) {
    addType(lookupTypes_, std::move(type));
}

void Registry::add(FormatType type) {
    addType(formatTypes_, std::move(type));
    for (ConnectionType& connection : connectionTypes_) {
        if (connection.forFormats)
            connection = connection.forFormats(formatTypes_);
    }
}

const NodeType* Registry::findNodeType(std::string_view type) const {
    return findType(nodeTypes_, type);
}

const ConnectionType* Registry::findConnectionType(std::string_view type) const {
    return findType(connectionTypes_, type);
}

ConnectionKind Registry::kindOfConnection(const Json& config) const {
    const ConnectionType* type = findConnectionType(config["type"].text());
    return type ? type->kind : ConnectionKind::Other;
}

const LookupType* Registry::findLookupType(std::string_view type) const {
    return findType(lookupTypes_, type);
}

const FormatType* Registry::findFormatType(std::string_view type) const {
    return findType(formatTypes_, type);
}

const NodeType& Registry::nodeType(std::string_view type) const {
    return requireType(nodeTypes_, type);
}

const ConnectionType& Registry::connectionType(std::string_view type) const {
    return requireType(connectionTypes_, type);
}

const LookupType& Registry::lookupType(std::string_view type) const {
    return requireType(lookupTypes_, type);
}

const FormatType& Registry::formatType(std::string_view type) const {
    return requireType(formatTypes_, type);
}

}
