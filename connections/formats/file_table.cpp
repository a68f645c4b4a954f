#include "connections/formats/file_table.h"

#include "connections/formats/inference/extra_rows.h"
#include "connections/formats/inference/table_header.h"
#include "connections/storage/file_pattern.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"

#include <QString>

#include <algorithm>
#include <thread>

namespace rowflow {
namespace {

/// A row's number in the table is its file's, followed by this many bits for its own in the file.
constexpr int rowNumberBits = 44;

}

class FileTable::FilesScan : public Scan {
public:
    FilesScan(const FileTable& table, std::vector<FilePiece> pieces, const std::vector<size_t>& columns,
              const RunContext& run)
        : table_(table), run_(run), pieces_(std::move(pieces)) {
        for (const size_t column : columns) {
            if (column != table.fileColumn_)
                read_.push_back(column);
        }
        // The column of names is added after all that are read.
        size_t next = 0;
        for (const size_t column : columns)
            given_.push_back(column == table.fileColumn_ ? read_.size() : next++);
    }

    Task next() override {
        for (; piece_ < pieces_.size(); ++piece_, scan_.reset()) {
            run_.throwIfStopping();
            if (!scan_)
                scan_ = table_.scanPiece(pieces_[piece_], read_, run_);
            if (Task task = scan_->next())
                return [this, file = pieces_[piece_].file, scan = scan_, task = std::move(task)] {
                    return placed(task(), file);
                };
        }
        return {};
    }

    std::optional<double> progress() const override {
        const std::optional<double> inFile = scan_ ? scan_->progress() : 0.0;
        if (!inFile)
            return std::nullopt;
        return (static_cast<double>(piece_) + *inFile) / static_cast<double>(pieces_.size());
    }

private:
    ScanResult placed(ScanResult result, size_t file) const {
        Batch& rows = result.rows;
        rows.numbers.first += uint64_t{file} << rowNumberBits;
        result.badRows.numbers.first += uint64_t{file} << rowNumberBits;
        if (rows.rows == 0)
            return result;
        if (given_.size() > read_.size())
            rows.columns.push_back(repeat(*textCell(table_.shortName(file)), rows.rows));
        rows = withColumns(rows, given_);
        return result;
    }

    const FileTable& table_;
    const RunContext& run_;
    std::vector<FilePiece> pieces_;
    std::vector<size_t> read_;
    /// For each column that is wanted, its place among those read.
    std::vector<size_t> given_;
    size_t piece_ = 0;
    std::shared_ptr<Scan> scan_;
};

Setting fileColumnSetting() {
    return {.key = "fileColumn",
            .label = "Column for the file's name",
            .help = "Adds a last column of this name, which says what file each row is from.",
            .advanced = true};
}

FileTable::FileTable(const Json& settings, std::vector<std::string> paths)
    : pattern_(settings["path"].text()), folderSize_(fixedFolderSize(pattern_)),
      encoding_(settings["encoding"].isNull() ? "UTF-8" : settings["encoding"].text()),
      paths_(std::move(paths)) {
    if (paths_.size() > mostFiles)
        throw RunError("more than {} files match {}. Narrow the pattern.", mostFiles, pattern_);
    if (paths_.front() == pattern_) {
        onlyFile_ = std::make_shared<InputFile>(pattern_, encoding_, settings["shownAs"].text());
        folderSize_ = pattern_.rfind('/') + 1;
        return;
    }
    versions_.resize(paths_.size());
}

std::string FileTable::title() const {
    if (onlyFile_)
        return onlyFile_->name();
    return fileCount() == 1 ? paths_.front()
                            : fmt::format("the {} files that match {}", fileCount(), pattern_);
}

std::string FileTable::placeOf(uint64_t rowNumber) const {
    const size_t file = rowNumber >> rowNumberBits;
    if (file >= fileCount())
        return {};
    std::string place = placeInFile(file, rowNumber - (uint64_t{file} << rowNumberBits));
    if (fileCount() == 1)
        return place;
    // Messages go on with "of" and the title.
    return fmt::format("{}{}{}, one", place, place.empty() ? "" : " of ", shortName(file));
}

std::vector<std::string> FileTable::omissions() const {
    std::vector<std::string> lines;
    for (const auto& [kind, omission] : omissions_) {
        lines.push_back(omission.first);
        if (const size_t others = omission.files - 1; others > 0)
            lines.back() += fmt::format("; likewise in {} more file{}", others, others == 1 ? "" : "s");
    }
    return lines;
}

void FileTable::noteGrowth(size_t file) const {
    noteDoubt(file, 0, "growth",
              "at its end: lines were added after the run had opened it, and are not read.");
}

std::vector<std::string> FileTable::warnings() const {
    if (onlyFile_ && onlyFile_->hasGrown())
        noteGrowth(0);
    const std::lock_guard lock(doubtsMutex_);
    std::vector<std::string> lines;
    for (const auto& [kind, doubt] : doubts_) {
        const auto& [file, row, what] = doubt;
        lines.push_back(aboutFile(file, what));
    }
    return lines;
}

std::unique_ptr<Scan> FileTable::scan(const std::vector<size_t>& columns, const RunContext& run) const {
    // A reader checks this when it binds, but a connection knows nothing of the flow.
    for (size_t file = 0; file < versions_.size(); ++file) {
        for (const RunContext::Pending& pending : run.pending) {
            if (pending.change->kind() == Change::Kind::File)
                refuseOwnOutput(pattern_, paths_[file], pending.change->target());
        }
    }
    std::vector<FilePiece> files(fileCount());
    for (size_t file = 0; file < files.size(); ++file)
        files[file].file = file;
    return scanPieces(std::move(files), columns, run);
}

std::unique_ptr<Scan> FileTable::scanPieces(std::vector<FilePiece> pieces, const std::vector<size_t>& columns,
                                            const RunContext& run) const {
    return std::make_unique<FilesScan>(*this, std::move(pieces), columns, run);
}

std::vector<FilePiece> FileTable::cut(size_t file, uint64_t bytes, const RunContext& run) const {
    const std::shared_ptr<const InputFile> input = openFile(file);
    const uint64_t size = input->stamp().size;
    std::vector<FilePiece> pieces{{file, 0, input->isSeekable() ? size : 0}};
    if (!input->isSeekable() || size <= bytes)
        return pieces;
    try {
        const RowStarts next = rowStarts(file, *input, std::clamp<uint64_t>(bytes / 8, 8, 256 << 10));
        for (std::optional<RowStart> start; next && pieces.size() * bytes < size && (start = next());) {
            run.throwIfStopping();
            if (start->offset >= pieces.size() * bytes && start->offset < size) {
                pieces.back().to = start->offset;
                pieces.push_back({file, start->offset, size, start->line});
            }
        }
    } catch (const RunError&) {
        // The last piece meets the same fault, after any error in an earlier row.
    }
    return pieces;
}

std::shared_ptr<const InputFile> FileTable::openFile(size_t file) const {
    if (onlyFile_)
        return onlyFile_;
    auto opened = std::make_shared<InputFile>(paths_[file], encoding_);
    const FileVersion first = [&] {
        const std::lock_guard lock(versionsMutex_);
        std::optional<FileVersion>& known = versions_[file];
        return known ? *known : known.emplace(opened->version());
    }();
    if (first.stamp != opened->stamp()) {
        opened->keepTo(first);
        noteGrowth(file);
    }
    return opened;
}

void FileTable::forEachFile(const std::function<Completion(size_t)>& examine) const {
    size_t next = 0;
    runInOrder(std::min<size_t>(std::thread::hardware_concurrency(), fileCount()), [&]() -> Work {
        if (next == fileCount())
            return {};
        return [&examine, file = next++](const std::function<void()>&) { return examine(file); };
    });
}

size_t FileTable::sampleRowsOf(size_t file) const {
    return file == 0 ? sampleRows : std::max<size_t>(sampleRows * 2 / fileCount(), 10);
}

void FileTable::noteOmission(size_t file, const std::string& kind, const std::string& what) {
    if (Omission& omission = omissions_[kind]; omission.files++ == 0)
        omission.first = isPattern() ? fmt::format("in {}, {}", shortName(file), what) : what;
}

void FileTable::noteDoubt(size_t file, uint64_t row, const std::string& kind, const std::string& what) const {
    const std::lock_guard lock(doubtsMutex_);
    const std::tuple doubt(file, row, what);
    auto& first = doubts_.try_emplace(kind, doubt).first->second;
    first = std::min(first, doubt);
}

std::string FileTable::aboutFile(size_t file, const std::string& what) const {
    return fmt::format("{}, {}", onlyFile_ ? onlyFile_->name() : paths_[file], what);
}

void FileTable::noteStart(size_t file, const StartNotes& notes) {
    if (shapeDecisions_.empty())
        shapeDecisions_ = notes.decisions;
    for (const auto& [kind, text] : notes.omissions)
        noteOmission(file, kind, text);
    if (!notes.doubt.empty())
        noteDoubt(file, 0, "start", notes.doubt);
}

void FileTable::noteExtraRows(size_t file, const ExtraRows& rows) {
    for (const auto& [kind, text] : rows.skipped)
        noteOmission(file, kind, text + ", unless \"skip\" is false");
    checkExtraRows(file, rows);
}

void FileTable::checkExtraRows(size_t file, const ExtraRows& rows) const {
    if (!rows.refusal.empty())
        throw RunError("{}", aboutFile(file, rows.refusal));
    if (!rows.doubt.empty())
        noteDoubt(file, 0, "extra row", rows.doubt);
}

void FileTable::setColumns(Schema columns, const Json& settings) {
    schema_ = std::move(columns);
    const std::string& name = settings["fileColumn"].text();
    if (name.empty())
        return;
    if (std::ranges::count(schema_, name, &Field::name) > 0)
        throw SettingError(
            "fileColumn",
            fmt::format("there is already a column {} in {}. Choose another name.", inQuotes(name), title()));
    fileColumn_ = schema_.size();
    schema_.push_back({name, {Type::Text}});
}

void FileTable::settleColumns(CellTypes& types, const Json& settings) {
    types.settle(title());
    setColumns(types.schema(), settings);
    for (size_t column = 0; column < types.schema().size(); ++column)
        refusals_.push_back(types.refusalOf(column));
    for (size_t file = 0; file < fileCount(); ++file) {
        if (const std::optional<std::string> name = types.firstLacking(file))
            noteOmission(file, "column",
                         fmt::format("there is no column {}, so it is NULL", inQuotes(*name)));
    }
}

std::string FileTable::refusalOf(size_t column) const {
    return column < refusals_.size() ? refusals_[column] : "";
}

std::optional<uint64_t> FileTable::extrapolate(uint64_t rows, std::optional<double> fraction) {
    if (!fraction || *fraction <= 0)
        return std::nullopt;
    return static_cast<uint64_t>(static_cast<double>(rows) / *fraction);
}

std::string FileTable::shortName(size_t file) const {
    // A name may have any bytes, and a text column only UTF-8.
    return QString::fromStdString(paths_[file].substr(folderSize_)).toStdString();
}

}
