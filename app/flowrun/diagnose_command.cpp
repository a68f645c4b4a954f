#include "analysis/absent_keys.h"
#include "analysis/diagnosis_words.h"
#include "app/flowrun/commands.h"
#include "app/flowrun/run_watcher.h"
#include "app/flowrun/text_table.h"
#include "app/flowrun/used_files.h"
#include "connections/storage/output_file.h"
#include "runtime/os/log.h"
#include "runtime/text/count_of.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <QList>
#include <QString>

#include <algorithm>
#include <charconv>

namespace rowflow {
namespace {

std::optional<uint64_t> countOption(const CommandLine& line, const std::string& option) {
    if (!line.has(option))
        return std::nullopt;
    const std::string text = line.valueOf(option);
    uint64_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc() || end != text.data() + text.size() || (count == 0 && option != "requests"))
        throw UsageError("--{} takes a whole number above 0, not {}.", option, inQuotes(text));
    return count;
}

const NodeEntry& nodeToDiagnose(const FlowDocument& flow, const std::string& name, const Registry& registry) {
    const auto byName = std::ranges::find(flow.nodes, name, &NodeEntry::name);
    const NodeEntry* node = flow.findNode(name);
    node = node || byName == flow.nodes.end() ? node : &*byName;
    if (node && matchesKeys(*node, registry))
        return *node;
    if (const NodeType* type = node ? registry.findNodeType(node->type) : nullptr;
        type && type->traits.find<MatchesKeys>())
        throw UsageError("{} pairs its rows without keys, so there are no misses to diagnose.",
                         inQuotes(name));
    std::vector<std::string> known;
    for (const NodeEntry& other : flow.nodes) {
        if (matchesKeys(other, registry))
            known.push_back(other.id);
    }
    throw UsageError("The flow has no Lookup or Join {}. {}", inQuotes(name),
                     known.empty() ? "Only those match rows." : suggestName(name, known));
}

/// In quotes, with each character that could be mistaken or overlooked as its code.
std::string shownCell(const std::string& cell) {
    std::string shown;
    for (const char32_t code : QString::fromStdString(cell).toUcs4()) {
        const QChar::Category category = QChar::category(code);
        const bool isHidden = code > 0x7F && (QChar::isSpace(code) || category == QChar::Other_Format ||
                                              (code >= 0x300 && code < 0x370));
        shown += isHidden ? fmt::format("<U+{:04X}>", static_cast<uint32_t>(code))
                          : QString::fromUcs4(&code, 1).toStdString();
    }
    return '"' + forTerminal(shown, 60) + '"';
}

std::string shownKey(const KeyCells& cells) {
    std::vector<std::string> parts;
    for (const std::optional<std::string>& cell : cells)
        parts.push_back(cell ? shownCell(*cell) : "NULL");
    return fmt::to_string(fmt::join(parts, ", "));
}

void printFix(const Fix& fix, const Diagnosis& diagnosis) {
    const FixWords words = wordsFor(fix, diagnosis);
    fmt::print("  Fix: \"keys\": {}\n  {}\n  {}\n", forTerminal(fix.keys.spaced(), 100'000), words.gain,
               words.price);
}

void printCause(const CauseCount& cause, const Diagnosis& diagnosis) {
    fmt::print("\n{}: {}. {}\n", causeName(cause.cause), countOf(cause.rows, "row"), causeHelp(cause));
    TextTable table({1});
    for (const KeyExample& example : cause.examples) {
        const bool isOnlyNear = cause.cause == Cause::Absent || !example.doubt.empty();
        const std::string match = example.outOfRange      ? "no row meets the other conditions"
                                  : example.match.empty() ? ""
                                  : isOnlyNear            ? "nearest " + shownKey(example.match)
                                                          : "would match " + shownKey(example.match);
        table.add({"", digitsOf(example.rows), shownKey(example.key), match,
                   cause.cause == Cause::Similar ? confidenceText(example) : forTerminal(example.table)});
    }
    fmt::print("{}", table.text());
    if (cause.cause == Cause::Absent && diagnosis.absent->size() > cause.examples.size())
        fmt::print("  These are the most frequent of {}. --export FILE writes them all.\n",
                   countOf(diagnosis.absent->size(), "key"));
    if (cause.fix)
        printFix(*cause.fix, diagnosis);
}

void printOverview(const Diagnosis& diagnosis) {
    constexpr uint64_t barWidth = 24;
    TextTable table({1, 3, 4, 5});
    table.add({"Cause", "Rows", "", "Fixed", "Changed matches", "Merged keys"});
    for (const CauseCount& cause : diagnosis.causes) {
        std::vector<std::string> cells{
            std::string(causeName(cause.cause)), digitsOf(cause.rows),
            std::string(std::max<uint64_t>(1, cause.rows * barWidth / diagnosis.today.missed), '#')};
        if (const std::optional<Fix>& fix = cause.fix)
            cells.insert(cells.end(), {rateOf(fix->forecast), digitsOf(fix->forecast.changedMatches),
                                       digitsOf(fix->forecast.mergedKeys)});
        table.add(std::move(cells));
    }
    fmt::print("\n{}", table.text());
}

void printDiagnosis(const Diagnosis& diagnosis, const NodeEntry& node) {
    fmt::print("{}: {}\n", forTerminal(node.shownName()), headlineOf(diagnosis));
    for (const std::string& note : diagnosis.notes)
        fmt::print("{}\n", forTerminal(note));
    if (!diagnosis.causes.empty())
        printOverview(diagnosis);
    for (const CauseCount& cause : diagnosis.causes)
        printCause(cause, diagnosis);
    if (diagnosis.allFixes) {
        fmt::print("\nAll fixes at once:\n");
        printFix(*diagnosis.allFixes, diagnosis);
    }
    if (const std::string text = duplicatesText(diagnosis); !text.empty()) {
        TextTable table({1});
        for (const Duplicates::Example& example : diagnosis.duplicates.value_or(Duplicates()).examples)
            table.add({"", digitsOf(example.rows), shownKey(example.key),
                       example.disagrees ? "disagree" : "agree"});
        fmt::print("\nDuplicates: {}\n{}", text, table.text());
    }
    TextTable suggestions;
    for (const KeySuggestion& suggestion : diagnosis.suggestions)
        suggestions.add({"", "\"keys\": " + forTerminal(Json::array({suggestion.key}).spaced()),
                         overlapText(suggestion)});
    if (!diagnosis.suggestions.empty())
        fmt::print("\nSuggested keys, from a sample:\n{}", suggestions.text());
}

int diagnoseNode(const CommandLine& line, const Registry& registry) {
    line.expectArguments(2, 2, "diagnose FLOW NODE");
    const std::string exportPath = line.valueOf("export");
    if (exportPath == "-" && line.has("json"))
        throw UsageError("--json and --export - would both write to standard output. Name a file.");
    if (line.has("export"))
        OutputFile::check(exportPath);
    refuseFlowFile(line, "export");
    // A watcher serves one run, and a diagnosis may take several.
    std::optional<RunWatcher> watcher(std::in_place, !line.quiet, [] {});
    DiagnosisOptions options{line.tuning, line.rows, countOption(line, "requests").value_or(0),
                             countOption(line, "sample")};
    options.tableRows = countOption(line, "table-rows").value_or(options.tableRows);
    std::shared_ptr<const References> references;
    options.execute = [&](const Plan& plan, RunOptions run) {
        references = references ? references : plan.references;
        RunReport report = watcher->execute(plan, std::move(run));
        watcher.emplace(!line.quiet, [] {});
        return report;
    };
    const FlowDocument flow = loadFlow(line.arguments.front());
    const NodeEntry& node = nodeToDiagnose(flow, line.arguments[1], registry);
    const Diagnosis diagnosis = diagnose(flow, node.id, registry, line.environment(), options);

    int status = printProblems(diagnosis.problems);
    if (diagnosis.status == RunStatus::Cancelled) {
        status = Interrupted;
    } else if (diagnosis.status == RunStatus::Succeeded) {
        if (line.has("json"))
            fmt::print("{}", diagnosisJson(diagnosis).pretty());
        else if (exportPath != "-")
            printDiagnosis(diagnosis, node);
        std::fflush(stdout);
    }
    if (line.has("export") && diagnosis.absent) {
        refuseUsedFile(line, "export", references.get());
        diagnosis.absent->write(exportPath, line.tuning, false);
        if (!line.quiet && exportPath != "-")
            printLog("Wrote {} to {}.\n", countOf(diagnosis.absent->size(), "absent key"), exportPath);
    }
    if (diagnosis.requests > 0 && !line.quiet)
        printLog("Made {} for keys.\n", countOf(diagnosis.requests, "request"));
    if (diagnosis.needsRequests)
        printLog("--requests N allows up to N requests to APIs.\n");
    return status;
}

}

Command diagnoseCommand() {
    return {"diagnose",
            {{"diagnose FLOW NODE", "Show why rows miss in a Lookup or Join, and what would fix it."}},
            diagnoseNode,
            {{{"export"}, "For diagnose: write all absent keys as CSV, or to a .json file.", "FILE"},
             {{"requests"}, "For diagnose: allow this many requests to APIs. Default: none.", "N"},
             {{"sample"}, "For diagnose: take only about the first N incoming rows.", "N"},
             {{"table-rows"}, "For diagnose: the most rows to search of a table. Default: 10000000.", "N"}}};
}

}
