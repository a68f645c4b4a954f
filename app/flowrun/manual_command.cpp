#include "app/flowrun/commands.h"

#include <QCoreApplication>

namespace rowflow {
namespace {

std::string roff(std::string_view text) {
    // The mark at the start keeps a dot or an apostrophe there from being a request.
    std::string escaped = "\\&";
    for (const char c : text) {
        switch (c) {
        case '\\':
            escaped += "\\e";
            break;
        case '-':
            escaped += "\\-";
            break;
        case '~':
            escaped += "\\(ti";
            break;
        default:
            escaped += c == '\n' ? ' ' : c;
        }
    }
    return escaped;
}

void printEntry(std::string_view term, std::string_view help, std::string_view value = {}) {
    fmt::print(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(term), roff(value), roff(help));
}

int printManual(const CommandLine& line, const Registry&) {
    line.expectArguments(0, 0, "manual");
    fmt::print(".TH FLOWRUN 1 \"\" \"Rowflow {}\"\n.SH NAME\nflowrun \\- run Rowflow's flows\n.SH SYNOPSIS\n"
               "\\fBflowrun\\fR [\\fICOMMAND\\fR] [\\fIARGUMENT\\fR]... [\\fIOPTION\\fR]...\n"
               ".SH DESCRIPTION\n{} A flow is a JSON file of nodes that read, enrich and write rows.\n.SH "
               "COMMANDS\n",
               QCoreApplication::applicationVersion().toStdString(), roff(flowrunSummary));
    for (const Command& command : allCommands()) {
        for (const Command::Usage& usage : command.usages)
            printEntry("flowrun " + usage.form, usage.help);
    }
    fmt::print(".SH OPTIONS\n");
    for (const Option& option : allOptions())
        printEntry(option.spelling(), option.help, option.value);
    fmt::print(".SH EXIT STATUS\n{}\n.SH ENVIRONMENT\n", roff(exitStatusHelp));
    printEntry("ROWFLOW_PLUGIN_PATH", "Folders of plugins, separated by colons.");
    printEntry("ROWFLOW_SECRET_NAME",
               "The value of ${secret:NAME}, which otherwise comes from the keychain.");
    printEntry("TMPDIR", "Where rows go that do not fit in memory.");
    fmt::print(".SH FILES\n");
    printEntry("~/.local/share/rowflow/plugins", "Your own plugins.");
    printEntry("~/.local/state/rowflow", "The cache stores.");
    printEntry("PREFIX/share/rowflow", "The examples, and the JSON Schema of flow files.");
    printEntry("PREFIX/share/doc/rowflow", "The whole manual.");
    fmt::print(".SH SEE ALSO\n.BR rowflow (1)\n");
    return Success;
}

}

Command manualCommand() {
    return {.name = "manual", .run = printManual, .loadsPlugins = false};
}

}
