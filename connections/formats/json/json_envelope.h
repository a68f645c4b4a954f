#pragma once

#include "connections/formats/json/json_input.h"

namespace rowflow {

/// Walks through and checks what surrounds the records, holding none of it. A file may have several
/// documents, as the pages of an API give, each with its records at the path.
class JsonEnvelope {
public:
    /// `path` is keys and indexes joined by dots, or empty where each document is the array of records.
    JsonEnvelope(JsonInput& input, std::string path) : input_(input), path_(std::move(path)) {}

    /// Stops before the next array or object at the path, which the caller takes. False at the end.
    /// Throws RunError for bad syntax, and SettingError for a path that a document lacks.
    bool seekRecords();

private:
    /// An array or object that is open.
    struct Level {
        char closer;
        /// The part of the path that lies within it, unless it is off the path.
        std::optional<std::string_view> wanted;
        size_t children = 0;
        bool found = false;
        std::vector<std::string> keys;
    };

    bool step();
    std::optional<std::string_view> enterChild(Level& level);
    bool enterValue(std::optional<std::string_view> wanted);
    bool skipAtOnce();
    void close(const Level& level);
    char peek();
    std::string takeScalar();
    [[noreturn]] void failOnPath(std::string_view wanted, std::string_view problem) const;

    JsonInput& input_;
    std::string path_;
    std::vector<Level> levels_;
};

}
