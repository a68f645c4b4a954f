#include "analysis/diagnosis_words.h"

#include "analysis/absent_keys.h"
#include "runtime/text/ascii.h"

#include <algorithm>

namespace rowflow {
namespace {

struct CauseWords {
    std::string_view name;
    std::string_view title;
    std::string_view help;
};

constexpr CauseWords causeWords[] = {
    {"nullKey", "No key", "The key, or a part of it, is NULL, and NULL matches nothing."},
    {"whitespace", "White space", "The keys differ in spaces or in characters that cannot be seen."},
    {"case", "Letter case", "The keys differ in capitals and small letters."},
    {"unicodeForm", "Unicode form", "The keys have the same characters, but are made of other code points."},
    {"accents", "Accents", "The keys differ in accents."},
    {"leadingZeros", "Leading zeros", "The keys differ in zeros before a number."},
    {"numberForm", "Number form", "The keys are the same number, spelled in two ways."},
    {"punctuation", "Punctuation", "The keys differ in dashes, points or other signs."},
    {"combined", "Several causes", "The keys differ in several ways at once"},
    {"similar", "Similar", "The other side has names that are nearly the same"},
    {"absent", "Absent", "No fix finds these keys on the other side."}};

/// One part by itself, and several as an array.
Json keyJson(const KeyCells& cells) {
    const Json all = cellsJson(cells);
    return cells.empty() ? Json() : cells.size() == 1 ? all.items().front() : all;
}

void addFix(Json& json, const std::optional<Fix>& fix) {
    const Forecast forecast = fix ? fix->forecast : Forecast();
    json.set("keys", fix ? fix->keys : Json());
    json.set("changedMatches", forecast.changedMatches);
    json.set("mergedKeys", forecast.mergedKeys);
    if (!fix)
        return;
    json.set("recovered", forecast.recovered);
    json.set("lostMatches", forecast.lostMatches);
    json.set("scansTable", fix->scansTable);
    json.set("remarks", Json::array({fix->remarks.begin(), fix->remarks.end()}));
    json.set("after", Json::object({{"matched", forecast.matched},
                                    {"missed", forecast.missed},
                                    {"unchecked", forecast.unchecked},
                                    {"conflicts", forecast.conflicts},
                                    {"pairs", forecast.pairs}}));
}

Json causeJson(const CauseCount& cause, const Diagnosis& diagnosis) {
    Json json = Json::object({{"cause", causeName(cause.cause)}, {"rows", cause.rows}});
    if (cause.cause == Cause::Absent)
        json.set("distinctKeys", diagnosis.absent->size());
    if (!cause.parts.empty()) {
        Json& parts = json.set("of", Json::array());
        for (const Cause part : cause.parts)
            parts.items().emplace_back(causeName(part));
    }
    Json& examples = json.set("examples", Json::array());
    for (const KeyExample& example : cause.examples)
        examples.items().push_back(exampleJson(example, cause.cause));
    addFix(json, cause.fix);
    return json;
}

Json duplicatesJson(const Duplicates& duplicates) {
    Json examples = Json::array();
    for (const Duplicates::Example& example : duplicates.examples)
        examples.items().push_back(Json::object(
            {{"key", keyJson(example.key)}, {"rows", example.rows}, {"disagrees", example.disagrees}}));
    return Json::object({{"keys", duplicates.keys},
                         {"rows", duplicates.rows},
                         {"disagreeing", duplicates.disagreeing},
                         {"incomingRows", duplicates.incomingRows},
                         {"joinedRows", duplicates.joinedRows},
                         {"examples", examples}});
}

}

std::string_view causeName(Cause cause) {
    return causeWords[static_cast<size_t>(cause)].name;
}

std::string_view causeTitle(Cause cause) {
    return causeWords[static_cast<size_t>(cause)].title;
}

std::string causeHelp(const CauseCount& cause) {
    std::string help(causeWords[static_cast<size_t>(cause.cause)].help);
    for (const Cause part : cause.parts)
        help.append(part == cause.parts.front() ? ": " : ", ")
            .append(part == Cause::UnicodeForm ? std::string(causeTitle(part))
                                               : lowerAscii(causeTitle(part)));
    if (cause.cause == Cause::Similar)
        return help + (cause.fix ? "." : ", but none is sure enough. The output \"review\" lists them.");
    return cause.cause == Cause::Combined ? help + '.' : help;
}

std::string rateOf(const Forecast& forecast) {
    const std::optional<double> rate =
        NodeCounts{.matched = forecast.matched, .missed = forecast.missed}.matchRate();
    return rate ? percentText(*rate) : "–";
}

std::string headlineOf(const Diagnosis& diagnosis) {
    const Forecast& today = diagnosis.today;
    if (diagnosis.rows == 0)
        return diagnosis.hasKeys ? "No rows come in." : "It has no keys yet.";
    std::string text = fmt::format("{}: {} matched", countOf(diagnosis.rows, "row"), digitsOf(today.matched));
    if (today.unchecked == 0)
        text += fmt::format(" ({})", rateOf(today));
    text += fmt::format(", {} missed", digitsOf(today.missed));
    if (today.unchecked > 0)
        text += fmt::format(", {} not checked", digitsOf(today.unchecked));
    if (diagnosis.failed > 0)
        text += fmt::format(", {}", countOf(diagnosis.failed, "error"));
    return text + '.';
}

FixWords wordsFor(const Fix& fix, const Diagnosis& diagnosis) {
    const Forecast& then = fix.forecast;
    const Forecast& today = diagnosis.today;
    std::vector<std::string> price;
    if (then.changedMatches > 0)
        price.push_back(fmt::format(
            "Changes the match of {}{}.", countOf(then.changedMatches, "row"),
            then.lostMatches > 0 ? fmt::format(", of which {} would miss", digitsOf(then.lostMatches)) : ""));
    if (then.mergedKeys > 0)
        price.push_back(fmt::format("Merges {} of the {}.", countOf(then.mergedKeys, "key"),
                                    diagnosis.joinsInputs ? "right side" : "table"));
    if (then.conflicts > today.conflicts)
        price.push_back(
            fmt::format("Makes {} a multiple_matches error, unless \"orderBy\" or \"onMultiple\" chooses.",
                        countOf(then.conflicts, "row")));
    if (diagnosis.joinsInputs && then.pairs - then.matched > today.pairs - today.matched)
        price.push_back(fmt::format("The {} that then match would become {}.", countOf(then.matched, "row"),
                                    digitsOf(then.pairs)));
    if (then.unchecked > 0)
        price.push_back(fmt::format("Not checked for {}.", countOf(then.unchecked, "row")));
    const bool isFree = price.empty();
    if (isFree)
        price.emplace_back("Changes no match, and merges no keys.");
    if (fix.scansTable)
        price.emplace_back("The table would be read whole, and no longer asked by key.");
    price.insert(price.end(), fix.remarks.begin(), fix.remarks.end());
    return {fmt::format("Recovers {}: {} would match{}.", countOf(then.recovered, "row"), rateOf(then),
                        diagnosis.isComplete ? "" : ", as far as was checked"),
            fmt::to_string(fmt::join(price, " ")), isFree};
}

std::string duplicatesText(const Diagnosis& diagnosis) {
    const Duplicates duplicates = diagnosis.duplicates.value_or(Duplicates());
    std::vector<std::string> sentences;
    if (duplicates.keys > 0) {
        sentences.push_back(fmt::format("The {} repeats {}, in {}.",
                                        diagnosis.joinsInputs ? "right side" : "table",
                                        countOf(duplicates.keys, "key"), countOf(duplicates.rows, "row")));
        const std::string_view what = diagnosis.joinsInputs ? "their other columns" : "the fetched fields";
        sentences.push_back(duplicates.disagreeing == 0
                                ? fmt::format("The rows of each agree in {}.", what)
                                : fmt::format("For {} the rows disagree in {}.",
                                              countOf(duplicates.disagreeing, "key"), what));
        sentences.push_back(
            duplicates.incomingRows == 0
                ? "No incoming row has such a key."
                : fmt::format("{} the {} with such a key into {}.",
                              diagnosis.joinsInputs ? "A Join multiplies" : "A Join would multiply",
                              countOf(duplicates.incomingRows, "incoming row"),
                              digitsOf(duplicates.joinedRows)));
    }
    if (diagnosis.today.conflicts > 0)
        sentences.push_back(
            fmt::format("A run makes {} a multiple_matches error. \"orderBy\" or \"onMultiple\" chooses.",
                        countOf(diagnosis.today.conflicts, "row")));
    return fmt::to_string(fmt::join(sentences, " "));
}

std::string overlapText(const KeySuggestion& suggestion) {
    return percentText(suggestion.overlap) + " overlap" + (suggestion.uniqueness < 0.5 ? ", not unique" : "");
}

std::string confidenceText(const KeyExample& example) {
    return fmt::format("confidence {}{}{}", example.confidence, example.doubt.empty() ? "" : ": ",
                       example.doubt);
}

Json cellsJson(const KeyCells& cells) {
    Json all = Json::array();
    for (const std::optional<std::string>& cell : cells)
        all.items().push_back(cell ? Json(*cell) : Json());
    return all;
}

Json exampleJson(const KeyExample& example, Cause cause) {
    Json json = Json::object({{"key", keyJson(example.key)}, {"rows", example.rows}});
    if (cause != Cause::NullKey)
        json.set(cause == Cause::Absent ? "nearest" : "match", keyJson(example.match));
    if (cause == Cause::Absent && !example.match.empty())
        json.set("edits", example.edits);
    if (cause == Cause::Similar)
        json.set("confidence", example.confidence);
    if (!example.doubt.empty())
        json.set("reason", example.doubt);
    if (example.outOfRange)
        json.set("outOfRange", true);
    if (!example.table.empty())
        json.set("table", example.table);
    return json;
}

Json diagnosisJson(const Diagnosis& diagnosis) {
    Json json = Json::object({{"rows", diagnosis.rows},
                              {"matched", diagnosis.today.matched},
                              {"missed", diagnosis.today.missed},
                              {"unchecked", diagnosis.today.unchecked},
                              {"errors", diagnosis.failed},
                              {"conflicts", diagnosis.today.conflicts},
                              {"pairs", diagnosis.today.pairs}});
    Json& causes = json.set("causes", Json::array());
    for (const CauseCount& cause : diagnosis.causes)
        causes.items().push_back(causeJson(cause, diagnosis));
    Json all;
    if (diagnosis.allFixes)
        addFix(all, diagnosis.allFixes);
    json.set("allFixes", all);
    json.set("duplicates", diagnosis.duplicates ? duplicatesJson(*diagnosis.duplicates) : Json());
    Json& suggestions = json.set("suggestions", Json::array());
    for (const KeySuggestion& suggestion : diagnosis.suggestions)
        suggestions.items().push_back(
            Json::object({{"keys", Json::array({suggestion.key})},
                          {"overlap", Json::number(fmt::format("{:.3f}", suggestion.overlap))},
                          {"uniqueness", Json::number(fmt::format("{:.3f}", suggestion.uniqueness))}}));
    json.set("complete", diagnosis.isComplete);
    json.set("requests", diagnosis.requests);
    json.set("notes", Json::array({diagnosis.notes.begin(), diagnosis.notes.end()}));
    return json;
}

}
