#pragma once

#include "connections/formats/json/json_syntax.h"
#include "connections/storage/input_file.h"

namespace rowflow {

/// A stretch of a file, and where it is.
struct JsonSource {
    /// Never changed, and padded as a column's text must be.
    std::shared_ptr<const char[]> memory;
    std::string_view text;
    uint64_t line = 1;
    uint64_t offset = 0;

    const char* end() const { return text.data() + text.size(); }
    /// Throws the RunError for a document that cannot be read past the fault.
    [[noreturn]] void fail(const JsonFault& fault, const std::string& fileName) const;
};

/// The part of a file that has been read and not yet taken. A zero byte follows it.
class JsonInput {
public:
    static constexpr size_t mostRecordBytes = 64 << 20;

    /// Reads `stepBytes` or more at a time, and skips a byte-order mark. `source` begins at `start`.
    JsonInput(std::unique_ptr<ByteReader> source, std::string name, size_t stepBytes, JsonSource start = {});

    const std::string& name() const { return name_; }
    std::optional<double> progress() const { return source_->progress(); }
    const JsonSource& rest() const { return rest_; }

    /// Moves and lengthens `rest`, unless the file has ended. Throws RunError if it would grow too long.
    bool readMore();
    JsonSource take(size_t size);
    /// Takes any space, and tells whether there is text after it.
    bool skipSpace();

private:
    [[noreturn]] void failOnLongRecord() const;

    std::unique_ptr<ByteReader> source_;
    std::string name_;
    size_t stepBytes_;
    bool ended_ = false;
    JsonSource rest_;
};

}
