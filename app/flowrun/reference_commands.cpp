#include "app/flowrun/commands.h"
#include "app/flowrun/text_table.h"
#include "expressions/advice/unknown_names.h"
#include "plugins/plugin_loader.h"
#include "runtime/flow/column_set_setting.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

using TableLines = std::vector<std::vector<std::string>>;

/// The first row is the heading.
std::string tableText(const TableLines& rows, bool markdown) {
    TextTable plain;
    std::string text;
    for (std::vector<std::string> cells : rows) {
        for (std::string& cell : cells) {
            if (!markdown)
                std::erase(cell, '`');
            for (size_t bar = 0; markdown && (bar = cell.find('|', bar)) != std::string::npos; bar += 2)
                cell.insert(bar, "\\");
        }
        const bool isHeading = text.empty();
        text += fmt::format("| {} |\n", fmt::join(cells, " | "));
        if (isHeading)
            text += fmt::format("|{}|\n", fmt::join(std::vector<std::string>(cells.size(), "---"), "|"));
        plain.add(std::move(cells));
    }
    return markdown ? text : plain.text();
}

std::string conditionText(const std::optional<Setting::Condition>& condition) {
    if (!condition)
        return "";
    std::vector<std::string> values;
    for (const Json& value : condition->values)
        values.push_back('`' + value.text() + '`');
    return fmt::format(" Only where `{}` is {}.", condition->key, fmt::join(values, " or "));
}

std::string kindText(const Setting& setting) {
    static constexpr const char* names[] = {
        "text",   "secret",     "file", "file",   "true or false", "whole number", "number",
        "choice", "expression", "SQL",  "column", "connection id", "table",        "value"};
    switch (setting.kind) {
    case SettingKind::Choice:
        return fmt::format("`{}`", fmt::join(setting.choices, "`, `"));
    case SettingKind::List:
        return "list of " + kindText(setting.parts.front()) +
               (setting.parts.front().takesSets ? ", or column set" : "");
    case SettingKind::Map:
        return "column to " + kindText(setting.parts.front());
    case SettingKind::Record:
        return setting.shorthand.empty() ? "object"
                                         : fmt::format("object, or its `{}` alone", setting.shorthand);
    default:
        return names[static_cast<size_t>(setting.kind)];
    }
}

void addSettingRows(TableLines& rows, std::span<const Setting> settings, const std::string& prefix) {
    for (const Setting& setting : settings) {
        const Json& fallback = setting.defaultValue;
        const std::string defaultText =
            fallback.isNull() || fallback.isObject()
                ? ""
                : '`' + (fallback.isString() ? fallback.text() : fallback.compact()) + '`';
        rows.push_back({'`' + prefix + setting.key + '`',
                        kindText(setting) + (setting.perRow ? ", or `{\"expression\": …}` for each row" : ""),
                        setting.required ? "required" : defaultText,
                        setting.help + conditionText(setting.onlyWhen) +
                            (setting.forConnections.empty()
                                 ? ""
                                 : fmt::format(" Only for `{}` connections.",
                                               fmt::join(setting.forConnections, "` and `")))});
        if (setting.kind == SettingKind::Record)
            addSettingRows(rows, setting.parts, prefix + setting.key + '.');
        else if (setting.kind == SettingKind::List)
            addSettingRows(rows,
                           setting.parts.front().kind == SettingKind::Record ? setting.parts.front().parts
                                                                             : std::span<const Setting>(),
                           prefix + setting.key + "[].");
    }
}

std::string settingsText(std::span<const Setting> settings, bool markdown) {
    TableLines rows{{"Setting", "Takes", "Default", "Meaning"}};
    addSettingRows(rows, settings, "");
    return tableText(rows, markdown);
}

std::string headingText(const std::string& type, const std::string& title, const std::string& summary,
                        bool markdown) {
    return fmt::format("{}{} (`{}`)\n\n{}\n\n", markdown ? "### " : "", title, type, summary);
}

/// On the reference page, what all nodes share is said once at the top.
std::string nodeText(const NodeType& type, bool markdown) {
    TableLines ports{{"Port", "Direction", "Carries"}};
    for (const Port& port : type.inputs)
        ports.push_back({'`' + port.name + '`', port.optional ? "input, optional" : "input",
                         port.help + conditionText(port.onlyWhen)});
    for (const Port& port : std::span(type.outputs).first(markdown ? type.errorPort() : type.outputs.size()))
        ports.push_back({'`' + port.name + '`', "output", port.help + conditionText(port.onlyWhen)});
    const size_t settings = markdown ? ownSettingsOf(type).size() : type.settings.size();
    const std::string* plugin = pluginOf(type);
    const std::string summary = type.summary + (plugin ? " From the plugin " + inQuotes(*plugin) + '.' : "");
    return headingText(type.type, type.title, summary, markdown) + tableText(ports, markdown) + '\n' +
           settingsText(std::span(type.settings).first(settings), markdown);
}

std::string connectionText(const ConnectionType& type, bool markdown) {
    return headingText(type.type, type.title, type.summary, markdown) + settingsText(type.settings, markdown);
}

void printNodePage(const Registry& registry) {
    fmt::print("# Nodes and connections\n\nThis page is the output of `flowrun nodes --markdown`.\n\n"
               "Besides what is listed for it, every node has the outputs `error` and `notify` "
               "([Errors and notifications](errors.md)) and these settings:\n\n{}",
               settingsText(commonNodeSettings(), true));
    fmt::print("\nA [column set](reshaping.md#column-sets) is an object with one or more of these:\n\n{}",
               settingsText(columnSetSettings(), true));
    std::string category;
    for (const NodeType& type : registry.nodeTypes()) {
        if (std::exchange(category, type.category) != type.category)
            fmt::print("\n## {}\n", category);
        fmt::print("\n{}", nodeText(type, true));
    }
    fmt::print("\n## Connections\n");
    for (const ConnectionType& type : registry.connectionTypes())
        fmt::print("\n{}", connectionText(type, true));
}

}

int nodesCommand(const CommandLine& line, const Registry& registry) {
    line.expectArguments(0, 1, "nodes [TYPE]");
    if (!line.arguments.empty()) {
        const ConnectionType* connection = registry.findConnectionType(line.arguments.front());
        fmt::print("{}", connection ? connectionText(*connection, line.markdown)
                                    : nodeText(registry.nodeType(line.arguments.front()), line.markdown));
    } else if (line.markdown) {
        printNodePage(registry);
    } else {
        TableLines rows{{"Nodes"}};
        for (const NodeType& type : registry.nodeTypes())
            rows.push_back({"  " + type.type, type.summary});
        rows.push_back({"Connections"});
        for (const ConnectionType& type : registry.connectionTypes())
            rows.push_back({"  " + type.type, type.summary});
        fmt::print("{}\nflowrun nodes TYPE shows the ports and settings of one.\n", tableText(rows, false));
    }
    return Success;
}

int functionsCommand(const CommandLine& line, const Registry& registry) {
    line.expectArguments(0, 1, "functions [NAME]");
    const std::vector<FunctionHelp> functions = registry.functions.help();
    if (!line.arguments.empty()) {
        bool found = false;
        for (const FunctionHelp& function : functions) {
            if (!equalIgnoringAsciiCase(function.name, line.arguments.front()))
                continue;
            found = true;
            fmt::print("{}\n  {}\n  {} gives {}\n", function.signature, function.summary, function.example,
                       function.exampleResult);
        }
        if (!found)
            throw UsageError("There is no function {}. {}", inQuotes(line.arguments.front()),
                             adviceOnFunction(line.arguments.front(), registry.functions));
        return Success;
    }
    if (line.markdown)
        fmt::print("# Functions\n\nThis page is the output of `flowrun functions --markdown`. "
                   "[Expressions](expressions.md) has the syntax.\n");
    for (auto first = functions.begin(); first != functions.end();) {
        TableLines rows;
        if (line.markdown)
            rows.push_back({"Function", "Meaning", "Example", "Gives"});
        const std::string& family = first->family;
        for (; first != functions.end() && first->family == family; ++first) {
            rows.push_back({(line.markdown ? "`" : "  ") + first->signature + '`', first->summary});
            if (line.markdown)
                rows.back().insert(rows.back().end(),
                                   {'`' + first->example + '`',
                                    first->exampleResult.empty() ? "" : '`' + first->exampleResult + '`'});
        }
        fmt::print(fmt::runtime(line.markdown ? "\n## {}\n\n{}" : "{}\n{}"), family,
                   tableText(rows, line.markdown));
    }
    return Success;
}

}
