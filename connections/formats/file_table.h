#pragma once

#include "connections/formats/inference/cell_types.h"
#include "connections/storage/input_file.h"
#include "runtime/scheduler/in_order.h"
#include "runtime/tables/table.h"

namespace rowflow {

struct ExtraRows;
struct StartNotes;

/// `fileColumn`.
Setting fileColumnSetting();

/// Whole rows of one of a table's files.
struct FilePiece {
    size_t file = 0;
    /// In bytes. A piece that ends at 0 is the whole file, however that is stored.
    uint64_t from = 0;
    uint64_t to = 0;
    /// The line at `from`.
    uint64_t line = 1;

    std::unique_ptr<ByteReader> readIn(const InputFile& input, const RunContext& run) const {
        return to == 0 ? input.read(run) : input.read(run, from, to);
    }
};

/// One file, or all that match a pattern, as one table. A format says how to read each.
class FileTable : public Table {
public:
    static constexpr size_t mostFiles = 1'000'000;

    const Schema& schema() const final { return schema_; }
    std::string title() const final;
    std::string placeOf(uint64_t rowNumber) const final;
    std::vector<std::string> omissions() const final;
    std::string refusalOf(size_t column) const override;
    std::vector<std::string> warnings() const final;
    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const final;

    const std::vector<std::string>& paths() const { return paths_; }
    /// Divides a file into pieces of a little over `bytes`, as far as its format allows.
    std::vector<FilePiece> cut(size_t file, uint64_t bytes, const RunContext& run) const;
    /// The rows have the numbers that they have in a scan of all.
    std::unique_ptr<Scan> scanPieces(std::vector<FilePiece> pieces, const std::vector<size_t>& columns,
                                     const RunContext& run) const;

protected:
    /// Where a row begins.
    struct RowStart {
        uint64_t offset;
        uint64_t line;
    };
    /// Gives the next of some places in a file, until it ends.
    using RowStarts = std::function<std::optional<RowStart>()>;

    /// `paths` are what `findFiles` gave for the setting `path`. Messages call a lone file `shownAs`, if set.
    FileTable(const Json& settings, std::vector<std::string> paths);

    size_t fileCount() const { return paths_.size(); }
    bool isPattern() const { return !onlyFile_; }
    /// Throws RunError, also if another file has taken its place since the table was made.
    std::shared_ptr<const InputFile> openFile(size_t file) const;

    /// Calls `examine` for each file on all cores, and what those calls give in the order of the files.
    void forEachFile(const std::function<Completion(size_t file)>& examine) const;
    /// How many of its rows the guess at the types rests on.
    size_t sampleRowsOf(size_t file) const;
    /// Something that was left out of a file. Of each `kind`, users see the first and a count.
    void noteOmission(size_t file, const std::string& kind, const std::string& what);
    /// A sentence that starts with a place, such as "line 7: …". Of each `kind`, users see the one with the
    /// lowest `file` and `row`. Any thread may call it, also during a scan.
    void noteDoubt(size_t file, uint64_t row, const std::string& kind, const std::string& what) const;
    /// `what` in a sentence that names the file.
    std::string aboutFile(size_t file, const std::string& what) const;
    void noteStart(size_t file, const StartNotes& notes);
    void noteExtraRows(size_t file, const ExtraRows& rows);
    /// Throws RunError for a row that may as well be data as not.
    void checkExtraRows(size_t file, const ExtraRows& rows) const;
    /// Where the first file's table starts.
    const std::vector<std::string>& shapeDecisions() const { return shapeDecisions_; }
    /// A format's constructor ends with one of these two.
    void setColumns(Schema columns, const Json& settings);
    void settleColumns(CellTypes& types, const Json& settings);

    /// How many rows a file has, if `rows` lie in that fraction of it.
    static std::optional<uint64_t> extrapolate(uint64_t rows, std::optional<double> fraction);

    /// The row numbers must be below 2^44. The tasks may refer to the scan.
    virtual std::unique_ptr<Scan> scanPiece(const FilePiece& piece, const std::vector<size_t>& columns,
                                            const RunContext& run) const = 0;
    /// Places about `step` bytes apart. Without them, each piece is a whole file.
    virtual RowStarts rowStarts(size_t /*file*/, const InputFile&, size_t /*step*/) const { return {}; }
    /// Such as "line 7", or empty.
    virtual std::string placeInFile(size_t file, uint64_t rowNumber) const = 0;

private:
    class FilesScan;

    struct Omission {
        std::string first;
        size_t files = 0;
    };

    void noteGrowth(size_t file) const;
    /// The file's path from the last folder that the pattern fixes.
    std::string shortName(size_t file) const;

    std::string pattern_;
    size_t folderSize_;
    std::string encoding_;
    std::vector<std::string> paths_;
    /// A lone file stays open. The files of a pattern may be too many for that, so each is held to
    /// what it had when it was first opened.
    std::shared_ptr<const InputFile> onlyFile_;
    mutable std::mutex versionsMutex_;
    mutable std::vector<std::optional<FileVersion>> versions_;
    std::map<std::string, Omission> omissions_;
    std::vector<std::string> shapeDecisions_;
    mutable std::mutex doubtsMutex_;
    mutable std::map<std::string, std::tuple<size_t, uint64_t, std::string>> doubts_;
    Schema schema_;
    std::optional<size_t> fileColumn_;
    std::vector<std::string> refusals_;
};

}
