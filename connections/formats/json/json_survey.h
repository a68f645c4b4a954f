#pragma once

#include "connections/formats/json/json_blocks.h"

#include <unordered_map>

namespace rowflow {

/// What the good records of a file hold.
struct JsonSurvey {
    struct Key {
        std::string name;
        /// The JsonKinds of its values.
        uint8_t kinds = 0;
        /// How many records have it.
        uint64_t records = 0;
        /// The contents of its strings in the first records, from which their type is guessed.
        std::vector<std::string> strings;

        /// Adds what other records show of the same key.
        Key& operator+=(const Key& other);
    };

    /// What one of several files holds.
    struct File {
        std::string name;
        uint64_t records = 0;
        /// By the survey's keys, which may have grown since.
        std::vector<uint64_t> recordsWith;
    };

    /// In the order of their first appearance.
    std::vector<Key> keys;
    std::unordered_map<std::string, size_t> positions;
    std::vector<File> files;
    uint64_t records = 0;
    uint64_t badRecords = 0;
    /// What is wrong with the first of those, and where it is.
    std::string firstProblem;
    /// The first key of the first record that holds an array of objects.
    std::optional<std::string> wrappingKey;
    /// It did not read to the end.
    bool isSample = false;
    /// It is a sample of records that may never end.
    bool isStream = false;
    /// What part of the whole it read, where that is known.
    std::optional<double> fraction = 1;

    /// Adds the key if it is new.
    Key& key(const std::string& name);
};

struct JsonFile {
    std::shared_ptr<const InputFile> input;
    JsonLayout layout;
};

/// Reads the whole of each file on all cores, or with `sampleOnly` just the start of them all. Throws an
/// Error for a malformed document.
JsonSurvey surveyJson(size_t files, const std::function<JsonFile(size_t)>& open,
                      const std::string& recordPath, bool sampleOnly);
JsonSurvey surveyJson(const JsonBlock& block, const std::string& fileName);
void addToSurvey(JsonSurvey& survey, const JsonBlock& block, const std::string& fileName);

}
