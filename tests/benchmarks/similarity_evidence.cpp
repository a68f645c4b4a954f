// Writes the evidence from which scripts/similarity/fit.py fits the model of similar keys.
//
// Each line of the input is "table" or "key" and then the parts of a name, with tabs between them. The output
// is floats: for each candidate the number of its key, its own number, and its clues. With the argument
// "duplicates" all names are one list, and with "alone" each key is scored by itself.

#include "algorithms/similarity/name_groups.h"
#include "algorithms/similarity/name_matching.h"

#include <iostream>
#include <sstream>

namespace {

using namespace rowflow;
using Texts = std::vector<std::vector<std::string>>;

NameList namesOf(const Texts& texts, const Workers& workers) {
    return {texts.size(),
            [&](uint32_t name, std::vector<std::string_view>& parts) {
                parts.assign(texts[name].begin(), texts[name].end());
            },
            workers};
}

void write(uint32_t key, uint32_t candidate, const Evidence& evidence) {
    const std::array numbers{static_cast<float>(key), static_cast<float>(candidate)};
    std::fwrite(numbers.data(), sizeof(float), numbers.size(), stdout);
    std::fwrite(evidence.values.data(), sizeof(float), evidence.values.size(), stdout);
}

void writeDuplicates(const Texts& texts, const Workers& workers) {
    std::vector<CountedText> counts(texts.size());
    std::vector<std::string> labels(texts.size());
    for (size_t text = 0; text < texts.size(); ++text) {
        labels[text] = std::to_string(text);
        counts[text] = {0, 1, labels[text]};
    }
    const NameGroups groups(namesOf(texts, workers), counts, workers);
    for (uint32_t entry = 0; entry < groups.entries(); ++entry) {
        const auto [neighbours, evidence] = groups.compare(entry);
        for (size_t place = 0; place < neighbours.size(); ++place)
            write(groups.textOf(entry), groups.textOf(neighbours[place].entry), evidence[place]);
    }
}

void writeMatches(const Texts& table, const Texts& keys, bool learnsFromKeys, const Workers& workers) {
    const NameIndex index(namesOf(table, workers), workers);
    const auto wholeTable = [&](uint32_t) { return SearchScope{0, static_cast<uint32_t>(table.size())}; };
    const NameMatching matching(index, namesOf(keys, workers), wholeTable, learnsFromKeys, workers);
    for (uint32_t key = 0; key < keys.size(); ++key) {
        const EvidenceList evidence = matching.evidenceOf(key);
        for (size_t place = 0; place < evidence.size(); ++place)
            write(key, matching.neighboursOf(key)[place].entry, evidence[place]);
    }
}

}

int main(int count, char** arguments) {
    const std::string mode = count > 1 ? arguments[1] : "";
    Texts table;
    Texts keys;
    for (std::string line, cell; std::getline(std::cin, line);) {
        std::istringstream cells(line);
        std::getline(cells, cell, '\t');
        std::vector<std::string>& parts = (cell == "key" ? keys : table).emplace_back();
        while (std::getline(cells, cell, '\t'))
            parts.push_back(cell);
    }
    const std::atomic<bool> cancelled = false;
    const RunContext run({}, true, cancelled);
    const Workers workers(run, 1);
    if (mode == "duplicates")
        writeDuplicates(table, workers);
    else
        writeMatches(table, keys, mode != "alone", workers);
}
