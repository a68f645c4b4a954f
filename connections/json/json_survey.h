#pragma once

#include "connections/json/json_blocks.h"

#include <unordered_map>

namespace rowflow {

/// What the good records of a file hold.
struct JsonSurvey {
    struct Key {
        std::string name;
        /// The JsonKinds of its values.
        uint8_t kinds = 0;
    };

    /// In the order of their first appearance.
    std::vector<Key> keys;
    std::unordered_map<std::string, size_t> positions;
    uint64_t records = 0;
    uint64_t badRecords = 0;
    /// The first key of the first record that holds an array of objects.
    std::optional<std::string> wrappingKey;
    /// How far it read, where that was not to the end.
    std::optional<uint64_t> sampledBytes;

    /// Adds the key if it is new.
    Key& key(const std::string& name);
};

/// Reads the whole file on all cores, or with `sampleOnly` its start. Throws an Error for a malformed
/// document.
JsonSurvey surveyJson(const InputFile& file, JsonLayout layout, const std::string& recordPath,
                      bool sampleOnly);

}
