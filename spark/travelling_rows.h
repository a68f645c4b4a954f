#pragma once

// Between processes a row is a KeyedRow. Its key is its position, by which rows are put back in order, and
// its cells follow its place, which says where in a source it is from.

#include "algorithms/sorting/keyed_row.h"
#include "runtime/columns/schema.h"

class QTemporaryFile;

namespace rowflow::spark {

/// A position is the number of the task that gave it, followed by this many bits.
inline constexpr int positionBits = 40;
/// A place is a slot, which stands for one file or table, followed by this many bits for the row's number.
/// Slot 0 is for rows that are from nowhere, such as groups.
inline constexpr int placeBits = 44;
inline constexpr uint64_t allSlots = uint64_t{1} << (64 - placeBits);

/// Those of one node that numbers rows.
struct Slots {
    uint64_t first = 0;
    uint64_t count = 0;

    uint64_t placeOf(uint64_t rowNumber) const {
        return rowNumber >> placeBits < count ? rowNumber + (first << placeBits)
                                              : rowNumber % (uint64_t{1} << placeBits);
    }
    bool holds(uint64_t place) const { return (place >> placeBits) - first < count; }
    uint64_t rowNumberOf(uint64_t place) const { return place - (first << placeBits); }
};

/// All the columns of the batch, with every position 0.
PackedRows packForTravel(const Batch& rows, Slots numbering);
void setPosition(const PackedRows& rows, size_t row, uint64_t position);

/// Whole rows in a file.
struct RowRange {
    std::string path;
    uint64_t from = 0;
    uint64_t to = 0;
};

/// A new file of rows in the job's folder. Its name is its own, so two tries of a task do not meet.
class RowFile {
public:
    explicit RowFile(std::string folder);
    ~RowFile();

    void append(std::string_view rows);
    uint64_t size() const { return size_; }
    /// The path is empty if there were no rows.
    RowRange close();

private:
    [[noreturn]] void fail() const;

    std::string folder_;
    std::unique_ptr<QTemporaryFile> file_;
    uint64_t size_ = 0;
};

/// Rows that came from elsewhere, not yet unpacked.
struct Arrival {
    KeyedRows packed;
    /// Their places; or for rows from nowhere, how many came before them.
    RowNumbers numbers;

    /// Of the `columns`, only those at `carried` are not null.
    Batch unpack(const Schema& columns, std::span<const size_t> carried) const;
    ColumnPtr positions() const;
};

/// Merges the rows of several senders by their positions, which ascend within each. One sender's rows just
/// keep their order.
class RowMerge {
public:
    using Sender = std::vector<RowRange>;

    explicit RowMerge(const std::vector<Sender>& senders);

    /// The next rows that can be one batch; none at the end. Throws RunError.
    Arrival take(size_t mostRows);

private:
    struct Reader {
        Sender ranges;
        size_t range = 0;
        std::shared_ptr<char[]> memory;
        const char* at = nullptr;
        const char* end = nullptr;
    };

    /// The position of a reader's next row, and the reader.
    using Head = std::pair<uint64_t, size_t>;

    bool hasRow(Reader& reader) const;

    std::vector<Reader> readers_;
    std::vector<Head> heap_;
    size_t chunkBytes_;
    uint64_t rowsTaken_ = 0;
};

}
