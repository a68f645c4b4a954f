#include "connections/formats/json/json_survey.h"

#include "connections/formats/inference/cell_types.h"
#include "connections/formats/json/json_records.h"
#include "runtime/scheduler/in_order.h"
#include "runtime/values/json.h"

#include <thread>

namespace rowflow {
namespace {

constexpr size_t blockBytes = 256 << 10;
constexpr uint64_t sampleBytes = 2 << 20;

struct BlockSurvey {
    std::vector<JsonSurvey::Key> keys;
    /// For each key, where it first appears.
    std::vector<uint64_t> lines;
    uint64_t records = 0;
    uint64_t badRecords = 0;
    std::string firstProblem;
    std::optional<std::string> wrappingKey;
};

std::optional<std::string> wrappingKeyOf(const JsonRecords& record) {
    for (const auto& [value, key] : record.members()) {
        if (value.text.starts_with('[') && *JsonSyntax().space(value.text.data() + 1) == '{')
            return record.keyName(key);
    }
    return std::nullopt;
}

void sampleStrings(const JsonRecords& record, std::vector<std::vector<std::string>>& strings) {
    // A longer one is no value, and is kept only to be counted.
    constexpr size_t longestKept = 120;
    strings.resize(record.keyCount());
    for (const auto& [value, key] : record.members()) {
        if (value.kind != JsonString)
            continue;
        if (value.text.size() > longestKept)
            strings[key].emplace_back("…");
        else if (value.needsRewriting)
            strings[key].push_back(jsonStringContent(value.text));
        else
            strings[key].emplace_back(value.text.substr(1, value.text.size() - 2));
    }
}

/// Keeps the strings of the first `sampled` records.
BlockSurvey surveyBlock(const JsonBlock& block, const std::string& fileName, size_t sampled) {
    BlockSurvey survey;
    JsonRecords records(block, fileName, true);
    std::vector<uint32_t> kinds;
    std::vector<uint32_t> counts;
    std::vector<std::vector<std::string>> strings;
    std::vector<uint32_t> order;
    while (records.next()) {
        if (!records.problem().empty()) {
            if (survey.badRecords++ == 0)
                survey.firstProblem = fmt::format("{}, line {}: {}", fileName,
                                                  records.lineOf(records.text().data()), records.problem());
            continue;
        }
        if (survey.records++ == 0)
            survey.wrappingKey = wrappingKeyOf(records);
        if (survey.records <= sampled) [[unlikely]]
            sampleStrings(records, strings);
        if (kinds.size() < records.keyCount()) [[unlikely]] {
            kinds.resize(records.keyCount());
            counts.resize(records.keyCount());
        }
        for (const auto& [value, key] : records.members()) {
            ++counts[key];
            if ((kinds[key] & value.kind) != 0) [[likely]]
                continue;
            if (kinds[key] == 0) {
                order.push_back(key);
                survey.lines.push_back(records.lineOf(value.text.data()));
            }
            kinds[key] |= value.kind;
        }
    }
    strings.resize(kinds.size());
    for (const uint32_t key : order)
        survey.keys.push_back(
            {records.keyName(key), static_cast<uint8_t>(kinds[key]), counts[key], std::move(strings[key])});
    return survey;
}

void append(JsonSurvey& survey, const BlockSurvey& block, const std::string& fileName) {
    for (size_t i = 0; i < block.keys.size(); ++i) {
        survey.key(block.keys[i].name) += block.keys[i];
        checkJsonKeyCount(survey.keys.size(), fileName, block.lines[i]);
    }
    if (survey.records == 0)
        survey.wrappingKey = block.wrappingKey;
    if (survey.badRecords == 0)
        survey.firstProblem = block.firstProblem;
    survey.records += block.records;
    survey.badRecords += block.badRecords;
}

void countIn(JsonSurvey::File& file, const JsonSurvey& survey, const BlockSurvey& block) {
    file.records += block.records;
    file.recordsWith.resize(survey.keys.size());
    for (const JsonSurvey::Key& key : block.keys)
        file.recordsWith[survey.positions.at(key.name)] += key.records;
}

}

JsonSurvey::Key& JsonSurvey::Key::operator+=(const Key& other) {
    // As many as from the files of a CSV pattern.
    constexpr size_t mostStrings = sampleRows * 3;
    kinds |= other.kinds;
    records += other.records;
    const size_t taken = std::min(other.strings.size(), mostStrings - strings.size());
    strings.insert(strings.end(), other.strings.begin(),
                   other.strings.begin() + static_cast<ptrdiff_t>(taken));
    return *this;
}

JsonSurvey::Key& JsonSurvey::key(const std::string& name) {
    const auto [position, isNew] = positions.try_emplace(name, keys.size());
    return isNew ? keys.emplace_back(Key{name}) : keys[position->second];
}

JsonSurvey surveyJson(size_t files, const std::function<JsonFile(size_t)>& open,
                      const std::string& recordPath, bool sampleOnly) {
    JsonSurvey survey;
    size_t opened = 0;
    JsonFile file{};
    std::unique_ptr<JsonBlockReader> blocks;
    uint64_t bytes = 0;
    runInOrder(std::thread::hardware_concurrency(), [&]() -> Work {
        std::optional<JsonBlock> block;
        const size_t openedBefore = opened;
        while (!blocks || !(block = blocks->next())) {
            if (opened == files)
                return {};
            file = open(opened++);
            blocks =
                std::make_unique<JsonBlockReader>(file.input->preview(), file.input->name(), file.layout,
                                                  recordPath, JsonBlockSize{blockBytes, blockBytes}, true);
        }
        if (sampleOnly && bytes >= sampleBytes) {
            survey.isSample = true;
            survey.fraction = blocks->progress();
            if (survey.fraction)
                survey.fraction =
                    (static_cast<double>(opened - 1) + *survey.fraction) / static_cast<double>(files);
            return {};
        }
        const bool startsFile = opened > openedBefore;
        const size_t sampled = opened == 1  ? (bytes < sampleBytes ? sampleRows : 0)
                               : startsFile ? std::max<size_t>(sampleRows * 2 / files, 10)
                                            : 0;
        bytes += block->text.size();
        return [&survey, block = std::move(*block), name = file.input->name(), sampled,
                startsFile](const std::function<void()>&) {
            return Completion(
                [&survey, name, startsFile, found = surveyBlock(block, name, sampled)]() mutable {
                    if (startsFile)
                        survey.files.push_back({name});
                    // Only here is it known how many records came before.
                    if (survey.files.back().records >= sampleRows) {
                        for (JsonSurvey::Key& key : found.keys)
                            key.strings.clear();
                    }
                    append(survey, found, name);
                    countIn(survey.files.back(), survey, found);
                });
        };
    });
    return survey;
}

JsonSurvey surveyJson(const JsonBlock& block, const std::string& fileName) {
    JsonSurvey survey;
    addToSurvey(survey, block, fileName);
    return survey;
}

void addToSurvey(JsonSurvey& survey, const JsonBlock& block, const std::string& fileName) {
    append(survey, surveyBlock(block, fileName, sampleRows - std::min<uint64_t>(survey.records, sampleRows)),
           fileName);
}

}
