#pragma once

#include "connections/formats/csv/csv_blocks.h"

#include <functional>

namespace rowflow {

/// Lets each worker read and index its own bytes of a seekable file.
///
/// Only the text before a place can tell whether a row starts there, so each range starts at a guess. It is
/// held against the end of the range before, which also gives its first line, and read again if the guess was
/// wrong.
class CsvRangeReader {
public:
    /// May give null. Throws as `CsvBlockReader::next` does.
    using Task = std::function<std::shared_ptr<const CsvBlock>()>;

    /// For the bytes from `start` up to `end`. The file and the run outlive the tasks.
    CsvRangeReader(const InputFile& file, const RunContext& run, CsvSyntax syntax,
                   CsvBlockReader::Start start, uint64_t end, size_t blockBytes);

    /// Until it gives none.
    Task next();
    double progress() const;

private:
    struct Range;
    class Chain;

    uint64_t likelyRowStart(uint64_t from) const;

    std::shared_ptr<Chain> chain_;
    size_t blockBytes_;
    uint64_t offset_;
    bool hasEnded_ = false;
};

}
