#pragma once

#include "algorithms/sorting/keyed_row.h"
#include "runtime/os/temporary_file.h"
#include "runtime/run/run_context.h"

#include <optional>

namespace rowflow {

/// Runs of KeyedRows in a temporary file, each in the order of its keys, that are read back as one.
/// Among equal keys, the earlier run comes first. One thread at a time may use it.
class SortedRuns {
public:
    explicit SortedRuns(const RunContext& run);

    /// A good size for one call of `append`. A merge holds one such piece of each run.
    size_t pieceSize() const { return pieceSize_; }
    bool empty() const { return runs_.empty(); }

    void startRun() { runs_.emplace_back(); }
    void append(std::string_view rows);

    /// After the last `append`.
    void startMerge();
    /// The next rows, about a piece of them, whose keys begin with a number no greater than `lastWord`.
    KeyedRows take(uint64_t lastWord = UINT64_MAX);
    std::optional<KeyedRow> peek() const;

private:
    struct Piece {
        uint64_t offset;
        size_t size;
    };

    struct Reader {
        std::vector<Piece> pieces;
        size_t nextPiece = 0;
        std::shared_ptr<char[]> memory;
        const char* at = nullptr;
        const char* end = nullptr;
    };

    struct Head {
        uint64_t word;
        Reader* reader;
    };

    void open(size_t firstRun, size_t count);
    bool readPiece(Reader& reader) const;
    void sink(size_t position);

    const RunContext& run_;
    size_t pieceSize_;
    std::unique_ptr<TemporaryFile> file_;
    std::vector<Reader> runs_;
    /// A heap of the runs that have rows left.
    std::vector<Head> heads_;
};

}
