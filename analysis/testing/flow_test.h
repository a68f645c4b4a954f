#pragma once

#include "runtime/values/json.h"

#include <filesystem>

namespace rowflow {

/// The content of a test file, checked for its shape only.
struct FlowTest {
    static constexpr int version = 1;
    static constexpr std::string_view ending = ".test.json";

    /// Rows in a file, and the place in the flow that they are for.
    struct Rows {
        /// "node" or "node.port".
        std::string place;
        std::string file;
        /// For given rows those of the file's reader, and for expected ones those of Compare.
        Json settings = Json::object();
    };

    std::filesystem::path path;
    /// As written: it and all other files are relative to the test's folder.
    std::string flow;
    std::string description;
    Json parameters = Json::object();
    /// The value of NOW(), or empty.
    std::string now;
    std::vector<Rows> given;
    std::vector<Rows> expected;

    std::filesystem::path pathOf(const std::string& file) const;
};

/// Throws FlowError.
FlowTest loadTest(const std::filesystem::path& path);
/// Throws RunError.
void saveTest(const FlowTest& test);

}
