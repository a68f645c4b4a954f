#include "app/editor/model/setting_renamer.h"

#include "app/editor/model/column_renames.h"
#include "expressions/syntax/syntax.h"
#include "runtime/flow/column_set_setting.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

void collectMentions(const Syntax& syntax, const Schema& columns, size_t skipped,
                     std::vector<ColumnMention>& mentions) {
    if (const auto column =
            syntax.kind == Syntax::Kind::Column ? findColumn(columns, syntax.text) : std::nullopt)
        mentions.push_back({syntax.offset - skipped, syntax.size, *column});
    for (const std::vector<Syntax>* parts : {&syntax.children, &syntax.clauses}) {
        for (const Syntax& part : *parts)
            collectMentions(part, columns, skipped, mentions);
    }
}

std::string withNewNames(std::string text, const ColumnMap& columns) {
    const std::vector<ColumnMention> mentions = columnsNamedIn(text, columns.before);
    for (auto mention = mentions.rbegin(); mention != mentions.rend(); ++mention) {
        if (const std::string name = columns.nameAfter(mention->column);
            name != columns.before[mention->column].name)
            text.replace(mention->offset, mention->size, quoteName(name));
    }
    return text;
}

}

std::vector<ColumnMention> columnsNamedIn(const std::string& text, const Schema& columns) {
    if (const std::optional<size_t> column = findColumn(columns, trimAscii(text));
        column && !isDigit(text.front()))
        return {{0, text.size(), *column}};
    std::vector<ColumnMention> mentions;
    for (const auto& [start, end] :
         {std::pair<std::string, std::string>(), {"RANK() OVER (ORDER BY ", "\n)"}}) {
        try {
            collectMentions(parseExpression(std::string(start).append(text).append(end)), columns,
                            start.size(), mentions);
            break;
        } catch (const ExpressionError&) {
            continue;
        }
    }
    // The parser repeats an operand for some forms.
    std::ranges::sort(mentions, {}, &ColumnMention::offset);
    mentions.erase(std::unique(mentions.begin(), mentions.end(),
                               [](const auto& a, const auto& b) { return a.offset == b.offset; }),
                   mentions.end());
    return mentions;
}

void SettingRenamer::record(const Settings& declared, Json& config) const {
    for (auto& [key, value] : config.members()) {
        if (const auto setting = std::ranges::find(declared, key, &Setting::key); setting != declared.end())
            visit(*setting, value);
    }
}

void SettingRenamer::visit(const Setting& setting, Json& value) const {
    const auto shorthand = std::ranges::find(setting.parts, setting.shorthand, &Setting::key);
    if (setting.takesSets && isColumnSet(value)) {
        record(columnSetSettings(setting.scope), value);
    } else if (setting.perRow && value.isObject()) {
        record({{.key = "expression", .kind = SettingKind::Expression}}, value);
    } else if (setting.kind == SettingKind::Record) {
        value.isString() && shorthand != setting.parts.end() ? visit(*shorthand, value)
                                                             : record(setting.parts, value);
    } else if (setting.kind == SettingKind::List) {
        for (Json& item : value.items())
            visit(setting.parts.front(), item);
    } else if (setting.kind == SettingKind::Map) {
        for (Json::Member& member : value.members())
            member.key = ofScope_(setting.scope).nameAfter(member.key);
    } else if (value.isString()) {
        rename(setting, value);
    }
}

void SettingRenamer::rename(const Setting& setting, Json& value) const {
    const ColumnMap columns = ofScope_(setting.scope);
    if (setting.kind == SettingKind::Expression)
        value = withNewNames(value.text(), columns);
    else if (const std::string name = columns.nameAfter(value.text());
             name != value.text() &&
             (setting.kind == SettingKind::Column || (renamesTexts_ && setting.kind == SettingKind::Text)))
        value = literalSetting(name);
}

SettingValues::SettingValues(const Settings& declared, const Json& config) {
    for (const Setting& setting : declared)
        add(setting, config[setting.key]);
}

void SettingValues::add(const Setting& setting, const Json& value) {
    if (setting.kind == SettingKind::Text && value.isString()) {
        texts.push_back(value.text());
    } else if (setting.kind == SettingKind::Record && value.isObject() && !isColumnSet(value)) {
        for (const Setting& part : setting.parts)
            add(part, value[part.key]);
    } else if (setting.kind == SettingKind::List) {
        for (const Json& item : value.items())
            add(setting.parts.front(), item);
    } else if (setting.kind == SettingKind::Map) {
        for (const Json::Member& member : value.members()) {
            others.emplace_back(member.key);
            add(setting.parts.front(), member.value);
        }
    } else if (!value.isNull()) {
        others.push_back(value);
    }
}

}
