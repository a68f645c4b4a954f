#pragma once

#include "connections/formats/json/json_envelope.h"
#include "connections/formats/json/json_search.h"

namespace rowflow {

/// How the records of a file follow each other.
enum class JsonLayout : uint8_t {
    /// One to a line, so a malformed one spoils no other.
    Lines,
    /// With only space between them, each on any number of lines.
    Sequence,
    /// In an array, which may lie at a path.
    Array,
};

/// Judges by the start of a file that is read without a path.
JsonLayout findJsonLayout(const InputFile& file);

/// Whole records, not yet checked.
struct JsonBlock : JsonSource {
    JsonLayout layout;
    /// No fewer than the objects in it.
    size_t mostRecords;
    /// It follows other items of its array, so it starts with a comma.
    bool continues;
};

/// Cuts a file into blocks that can be parsed apart.
class JsonBlockReader {
public:
    /// `vectorised` off takes the plain search.
    JsonBlockReader(std::unique_ptr<ByteReader> source, std::string name, JsonLayout layout,
                    std::string recordPath, JsonBlockSize size, bool vectorised, JsonSource start = {});

    /// None at the end. Throws an Error for a fault outside the records, or one that is too long.
    std::optional<JsonBlock> next();
    std::optional<double> progress() const { return input_.progress(); }

private:
    std::optional<JsonBlock> nextInArray();
    JsonCut cut(JsonLayout layout, JsonBlockSize size);

    JsonInput input_;
    JsonEnvelope envelope_;
    JsonLayout layout_;
    JsonBlockSize size_;
    bool vectorised_;
    bool inArray_ = false;
    bool continues_ = false;
};

}
