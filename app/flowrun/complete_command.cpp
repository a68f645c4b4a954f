#include "app/flowrun/commands.h"
#include "app/flowrun/text_table.h"

#include <QStringList>

#include <algorithm>
#include <set>

namespace rowflow {
namespace {

/// What may stand at the cursor, by the usages and options that the commands declare.
class Completer {
public:
    Completer(std::span<const std::string> before, const Registry& registry) : registry_(registry) {
        const std::vector<Option> options = allOptions();
        for (const std::string& word : before) {
            const auto isWord = [&](const Option& option) {
                return word == "--" + option.names.back() || word == '-' + option.names.front();
            };
            if (!optionValue_.empty())
                optionValue_.clear();
            else if (const auto option = std::ranges::find_if(options, isWord); option != options.end())
                optionValue_ = option->value;
            else if (!word.starts_with('-') || word == "-")
                arguments_.push_back(word);
        }
    }

    std::set<std::string> words;
    bool takesFiles = false;

    void complete(const std::string& typed) {
        if (!optionValue_.empty())
            addValues(optionValue_, typed);
        else if (typed.starts_with('-'))
            addOptions();
        else
            addArguments(typed);
        std::erase_if(words, [&](const std::string& word) {
            return !word.starts_with(typed) || forTerminal(word) != word;
        });
    }

private:
    void addOptions() {
        for (const Option& option : allOptions())
            words.insert("--" + option.names.back());
    }

    void addArguments(const std::string& typed) {
        for (const Command& command : allCommands()) {
            for (const Command::Usage& usage : command.usages) {
                std::vector<std::string> form;
                for (const QString& word :
                     QString::fromStdString(usage.form).remove('[').remove(']').split(' '))
                    form.push_back(word.toStdString());
                const auto fits = [](const std::string& argument, const std::string& word) {
                    return isPlaceholder(word) || word == argument;
                };
                if (form.size() <= arguments_.size() ||
                    !std::equal(arguments_.begin(), arguments_.end(), form.begin(), fits))
                    continue;
                const std::string& next = form[arguments_.size()];
                if (isPlaceholder(next))
                    addValues(next, typed);
                else if (!next.starts_with('-'))
                    words.insert(next);
            }
        }
    }

    static bool isPlaceholder(const std::string& word) { return word.front() >= 'A' && word.front() <= 'Z'; }

    void addValues(const std::string& placeholder, const std::string& typed) {
        if (placeholder == "FLOW" || placeholder == "FILE" || placeholder == "DIR") {
            takesFiles = true;
        } else if (placeholder == "TYPE") {
            for (const NodeType& type : registry_.nodeTypes())
                words.insert(type.type);
            for (const ConnectionType& type : registry_.connectionTypes())
                words.insert(type.type);
        } else if (placeholder == "NAME" && arguments_ == std::vector<std::string>{"functions"}) {
            for (const FunctionHelp& function : registry_.functions.help())
                words.insert(function.name);
        } else if (placeholder.starts_with("NODE")) {
            for (const FlowDocument flow = namedFlow(); const NodeEntry& node : flow.nodes)
                words.insert(node.id);
        } else if (placeholder == "NAME=VALUE" && typed.find('=') == std::string::npos) {
            for (const FlowDocument flow = namedFlow();
                 const Json::Member& parameter : flow.parameters.members())
                words.insert(parameter.key + '=');
        }
    }

    /// Empty unless an argument is a readable flow file.
    FlowDocument namedFlow() const {
        for (const std::string& argument : arguments_) {
            try {
                if (std::error_code failure; std::filesystem::is_regular_file(argument, failure))
                    return loadFlow(argument);
            } catch (const Error&) {
                continue;
            }
        }
        return {};
    }

    const Registry& registry_;
    std::vector<std::string> arguments_;
    /// What the option just before the cursor takes, if anything.
    std::string optionValue_;
};

/// The arguments are the words up to the cursor. The first line says whether file names fit there too.
int printCompletions(const CommandLine& line, const Registry& registry) {
    line.expectArguments(1, SIZE_MAX, "complete -- WORD...");
    Completer completer(std::span(line.arguments).first(line.arguments.size() - 1), registry);
    completer.complete(line.arguments.back());
    fmt::print("{}\n", completer.takesFiles ? "files" : "words");
    for (const std::string& word : completer.words)
        fmt::print("{}\n", word);
    return Success;
}

}

Command completeCommand() {
    return {.name = "complete", .run = printCompletions, .loadsPlugins = false};
}

}
