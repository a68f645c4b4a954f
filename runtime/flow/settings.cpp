#include "runtime/flow/settings.h"

#include "runtime/flow/column_set_setting.h"
#include "runtime/flow/references.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

namespace rowflow {
namespace {

class Resolver {
public:
    Resolver(References& references, const std::filesystem::path& folder)
        : references_(references), folder_(folder) {}

    Json record(const Settings& declared, const Json& config, const std::string& place) {
        std::vector<std::string> keys;
        for (const Setting& setting : declared)
            keys.push_back(setting.key);
        checkKeys(config, keys);

        Json resolved = Json::object();
        for (const Setting& setting : declared) {
            const std::string inner = place.empty() ? setting.key : place + '.' + setting.key;
            const Json& given = config[setting.key].isNull() ? setting.defaultValue : config[setting.key];
            const bool doesApply = applies(setting, declared, resolved);
            // What does not apply may refer to a secret that nobody has set, so only plain numbers are
            // checked.
            Json result =
                !given.isNull() && (doesApply || given.isNumber()) ? value(setting, given, inner) : Json();
            if (!doesApply)
                continue;
            const bool isEmpty = result.text().empty() && result.items().empty() && result.members().empty();
            if (setting.required && isEmpty)
                throw SettingError(inner, {"it needs a value.", Message::Code::MissingValue, setting.help});
            resolved.set(setting.key, std::move(result));
        }
        return resolved;
    }

private:
    Json value(const Setting& setting, const Json& given, const std::string& place) {
        return inSetting(place, [&]() -> Json {
            if (setting.perRow && given.isObject())
                return record({{.key = "expression", .kind = SettingKind::Expression, .required = true}},
                              given, place);
            if (setting.takesSets &&
                (setting.kind == SettingKind::Record ? isColumnSet(given) : given.isObject()))
                return columnSet(given, place);
            switch (setting.kind) {
            case SettingKind::List:
                return list(setting.parts.front(), given, place);
            case SettingKind::Map:
                return map(setting.parts.front(), given, place);
            case SettingKind::Record:
                if (given.isString() && !setting.shorthand.empty())
                    return record(setting.parts, Json::object({{setting.shorthand, given}}), place);
                return record(setting.parts, requireObject(given), place);
            default:
                return scalar(setting, given);
            }
        });
    }

    Json columnSet(const Json& given, const std::string& place) {
        Json set = record(columnSetSettings(), given, place);
        if (std::ranges::all_of(set.members(), &Json::isNull, &Json::Member::value))
            throw FlowError("a set of columns needs \"like\", \"type\" or \"except\".");
        return set;
    }

    static const Json& requireObject(const Json& given) {
        if (!given.isObject())
            throw FlowError("it must be an object, in braces.");
        return given;
    }

    Json list(const Setting& element, const Json& given, const std::string& place) {
        if (!given.isArray())
            throw FlowError("it must be a list, in square brackets.");
        Json resolved = Json::array();
        for (const Json& item : given.items())
            resolved.items().push_back(
                value(element, item, fmt::format("{}[{}]", place, resolved.items().size())));
        return resolved;
    }

    Json map(const Setting& element, const Json& given, const std::string& place) {
        checkKeys(requireObject(given), {});
        Json resolved = Json::object();
        for (const auto& [key, item] : given.members())
            resolved.members().push_back({key, value(element, item, fmt::format("{}.{}", place, key))});
        return resolved;
    }

    Json scalar(const Setting& setting, const Json& given) {
        if (given.isArray() || given.isObject() || (given.isNull() && setting.kind != SettingKind::Scalar))
            throw FlowError("it must be a single value, not {}.",
                            given.isNull() ? "null" : "a list or an object");
        switch (setting.kind) {
        case SettingKind::Expression:
            references_.refuseIn(given.text(), "Write PARAM('name'), with no quotes around it, and declare "
                                               "that name under \"parameters\".");
            return given.text();
        case SettingKind::Sql:
            references_.refuseIn(given.text(), "Write a ? in its place, with no quotes around it, and list "
                                               "the reference in the node's \"parameters\".");
            return given.text();
        case SettingKind::InputFile:
        case SettingKind::OutputFile: {
            std::string path = setting.isVerbatim ? (folder_ / given.text()).string()
                                                  : references_.expandPath(given.text(), folder_);
            references_.noteFile(path, setting.kind == SettingKind::OutputFile);
            return path;
        }
        case SettingKind::Scalar:
            return given.isString() ? references_.expand(given.text()) : given;
        default:
            return fromText(setting, setting.isVerbatim ? given.text() : references_.expand(given.text()));
        }
    }

    Json fromText(const Setting& setting, const std::string& text) {
        if (setting.kind == SettingKind::Secret)
            references_.markSecret(text);
        if (setting.kind == SettingKind::Choice && std::ranges::count(setting.choices, text) == 0)
            throw FlowError("{} is not one of its choices. {}", inQuotes(text),
                            suggestName(text, setting.choices));
        if (setting.kind == SettingKind::Integer || setting.kind == SettingKind::Number)
            return number(setting, text);
        if (setting.kind != SettingKind::Bool)
            return text;
        bool truth = false;
        if (!parseBool(text, truth))
            throw FlowError("it must be true or false, not {}.", inQuotes(text));
        return truth;
    }

    static Json number(const Setting& setting, const std::string& text) {
        const bool whole = setting.kind == SettingKind::Integer;
        Decimal exact{};
        if (!parseDecimal(text, {}, exact) || (whole && !exactInt(exact)))
            throw FlowError("it must be a {}, not {}.", whole ? "whole number" : "number", inQuotes(text));
        const double nearest = nearestFloat(exact);
        if (setting.minimum && nearest < *setting.minimum)
            throw FlowError("it must be at least {}, not {}.", *setting.minimum, text);
        if (setting.maximum && nearest > *setting.maximum)
            throw FlowError("it must be at most {}, not {}.", *setting.maximum, text);
        return whole ? Json(exactInt(exact).value_or(0)) : Json(nearest);
    }

    References& references_;
    const std::filesystem::path& folder_;
};

}

bool applies(const Setting& setting, const Settings& siblings, const Json& config) {
    if (!setting.onlyWhen)
        return true;
    const std::string& key = setting.onlyWhen->key;
    const Json& value =
        config[key].isNull() ? std::ranges::find(siblings, key, &Setting::key)->defaultValue : config[key];
    return std::ranges::count(setting.onlyWhen->values, value) > 0;
}

Json resolveSettings(const Settings& declared, const Json& config, References& references,
                     const std::filesystem::path& folder) {
    return Resolver(references, folder).record(declared, config, "");
}

void checkKeys(const Json& object, const std::vector<std::string>& known) {
    std::set<std::string_view> seen;
    for (const Json::Member& member : object.members()) {
        if (!known.empty() && std::ranges::count(known, member.key) == 0)
            throw FlowError("there is no setting {}. {}", inQuotes(member.key),
                            suggestName(member.key, known));
        if (!seen.insert(member.key).second)
            throw FlowError("{} is given twice. Remove one.", inQuotes(member.key));
    }
}

Settings operator+(Settings first, const Settings& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

}
