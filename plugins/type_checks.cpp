#include "plugins/type_checks.h"

#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <set>

namespace rowflow {
namespace {

void requireWord(const std::string& name, std::string_view what) {
    const auto fits = [](char c) { return isAsciiLetter(c) || isDigit(c) || c == '_' || c == '-'; };
    if (name.empty() || !std::ranges::all_of(name, fits))
        throw Error("the {} {} must be a word of letters, digits, _ and -.", what, inQuotes(name));
}

void requireUnique(const std::string& name, std::string_view what, std::set<std::string>& taken) {
    requireWord(name, what);
    if (!taken.insert(name).second)
        throw Error("it already has a {} {}. Choose another name.", what, inQuotes(name));
}

void checkCondition(const std::optional<Setting::Condition>& condition, std::span<const Setting> earlier) {
    if (condition && std::ranges::find(earlier, condition->key, &Setting::key) == earlier.end())
        throw Error("a condition names {}, which is not a setting declared before it.",
                    inQuotes(condition->key));
}

void completeSettings(Settings& settings, std::set<std::string> keys);

void completeValue(Setting& setting, const std::string& key) {
    if (setting.kind == SettingKind::Choice && setting.choices.empty())
        throw Error("the setting {} needs choices.", inQuotes(key));
    if (setting.kind == SettingKind::Record) {
        completeSettings(setting.parts, {});
    } else if (setting.kind == SettingKind::List || setting.kind == SettingKind::Map) {
        if (setting.parts.size() != 1)
            throw Error("the setting {} needs exactly one part, which describes its items.", inQuotes(key));
        completeValue(setting.parts.front(), key);
    }
}

void completeSettings(Settings& settings, std::set<std::string> keys) {
    for (size_t i = 0; i < settings.size(); ++i) {
        Setting& setting = settings[i];
        requireUnique(setting.key, "setting", keys);
        checkCondition(setting.onlyWhen, std::span(settings).first(i));
        completeValue(setting, setting.key);
        if (setting.label.empty())
            setting.label = setting.key;
    }
}

/// The `file` connection has one setting for each key, whichever format it reads.
void checkShared(const Setting& setting, std::span<const FormatType> formats) {
    if (setting.required)
        throw Error("the setting {} cannot be required, since other formats lack it.", inQuotes(setting.key));
    for (const FormatType& format : formats) {
        const auto other = std::ranges::find(format.settings, setting.key, &Setting::key);
        if (other != format.settings.end() &&
            (other->kind != setting.kind || other->defaultValue != setting.defaultValue ||
             other->choices != setting.choices))
            throw Error("{} has a different setting {}. Choose another name.", format.title,
                        inQuotes(setting.key));
    }
}

template <class Kind, class Check>
void completeType(Kind& type, std::string_view what, Check check) {
    try {
        requireWord(type.type, "type");
        if (type.title.empty())
            type.title = type.type;
        check();
    } catch (const Error& error) {
        throw Error("The {} type {}: {}", what, inQuotes(type.type), error.what());
    }
}

}

void completeAndCheck(NodeType& type) {
    completeType(type, "node", [&] {
        if (!type.bind)
            throw Error("it has no `bind`.");
        if (type.inputs.empty() && type.outputs.empty())
            throw Error("it has neither an input nor an output.");
        if (type.inputs.empty() || type.outputs.empty())
            type.role = type.inputs.empty() ? Role::Source : Role::Sink;
        if (type.category.empty())
            type.category = type.role == Role::Source ? "Read" : type.role == Role::Sink ? "Write" : "Enrich";

        // A plugin's own `description` or `after` takes the place of the common one.
        std::set<std::string> keys{"maxErrors", "notify"};
        completeSettings(type.settings, keys);
        std::set<std::string> names{"error", "notify"};
        for (const std::vector<Port>* ports : {&type.inputs, &type.outputs}) {
            for (const Port& port : *ports) {
                requireUnique(port.name, "port", names);
                checkCondition(port.onlyWhen, type.settings);
            }
        }
    });
}

void completeAndCheck(ConnectionType& type) {
    completeType(type, "connection", [&] {
        if (!type.create)
            throw Error("it has no `create`.");
        completeSettings(type.settings, {"type"});
    });
}

void completeAndCheck(FormatType& type, std::span<const FormatType> others) {
    completeType(type, "format", [&] {
        if (!type.open)
            throw Error("it has no `open`.");
        if (type.isSplittable)
            throw Error("only a built-in format can be `isSplittable`.");
        completeSettings(type.settings, {"type", "path", "format", "fileColumn"});
        for (const Setting& setting : type.settings)
            checkShared(setting, others);
        for (std::string& ending : type.fileExtensions) {
            ending = lowerAscii(ending);
            requireWord(ending, "ending");
            for (const FormatType& other : others) {
                if (std::ranges::count(other.fileExtensions, ending) > 0)
                    throw Error("the ending {} belongs to {}. Leave it out.", inQuotes(ending), other.title);
            }
        }
    });
}

}
