#include "connections/json/json_survey.h"

#include "connections/json/json_records.h"
#include "runtime/run/in_order.h"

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

BlockSurvey surveyBlock(const JsonBlock& block, const std::string& fileName) {
    BlockSurvey survey;
    JsonRecords records(block, fileName, true);
    std::vector<uint32_t> kinds;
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
        kinds.resize(records.keyCount());
        for (const auto& [value, key] : records.members()) {
            if ((kinds[key] & value.kind) != 0) [[likely]]
                continue;
            if (kinds[key] == 0) {
                order.push_back(key);
                survey.lines.push_back(records.lineOf(value.text.data()));
            }
            kinds[key] |= value.kind;
        }
    }
    for (const uint32_t key : order)
        survey.keys.push_back({records.keyName(key), static_cast<uint8_t>(kinds[key])});
    return survey;
}

void append(JsonSurvey& survey, const BlockSurvey& block, const std::string& fileName) {
    for (size_t i = 0; i < block.keys.size(); ++i) {
        survey.key(block.keys[i].name).kinds |= block.keys[i].kinds;
        checkJsonKeyCount(survey.keys.size(), fileName, block.lines[i]);
    }
    if (survey.records == 0)
        survey.wrappingKey = block.wrappingKey;
    if (survey.badRecords == 0)
        survey.firstProblem = block.firstProblem;
    survey.records += block.records;
    survey.badRecords += block.badRecords;
}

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
        bytes += block->text.size();
        return [&survey, block = std::move(*block), name = file.input->name()](const std::function<void()>&) {
            return Completion(
                [&survey, name, found = surveyBlock(block, name)] { append(survey, found, name); });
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
    append(survey, surveyBlock(block, fileName), fileName);
}

}
