#pragma once

#include "app/serve/serve_options.h"

namespace rowflow {

/// A text with the digest under which it is stored.
struct StoredText {
    explicit StoredText(std::string content);

    std::string text;
    std::string digest;
};

/// A lookup's keys and values, as they are served.
struct ServedEntries {
    /// A JSON object.
    std::shared_ptr<const StoredText> json;
    uint64_t keys = 0;
    bool injective = false;
    int64_t loadedMs = 0;
    /// Of the spec that they were loaded by.
    std::string version;
    std::vector<std::string> warnings;
    /// How long the load took.
    int64_t tookMs = 0;
};

/// What was posted for one lookup: a "version" and a "lookupExtractorFactory". Immutable.
///
/// It comes from whoever can reach the server, so nothing in it is expanded, and it can name only the
/// connections that the server was started with.
class LookupSpec {
public:
    /// Checks all that does not depend on how the server was started. Throws FlowError.
    LookupSpec(const Json& spec, const Registry& registry);

    const std::string& version() const { return version_; }
    const StoredText& json() const { return json_; }
    bool isTable() const { return table_.isObject(); }
    const std::string& connectionId() const { return table_["connectionId"].text(); }
    /// 0 where it is loaded once.
    int64_t pollMs() const { return table_["pollMs"].toInt(); }

    /// Throws FlowError if the server does not offer what it asks for.
    void checkAgainst(const ServeOptions& options) const;
    /// For a table it blocks, and throws an Error without secrets.
    ServedEntries load(const ServeOptions& options) const;

private:
    const Registry& registry_;
    std::string version_;
    StoredText json_;
    /// The resolved settings of a table, or else the entries of a map.
    Json table_;
    ServedEntries map_;
};

}
