#include "nodes/write/divided_sinks.h"

#include "connections/storage/output_file.h"
#include "connections/storage/output_folder.h"
#include "nodes/write/file_names.h"
#include "nodes/write/refusing_sink.h"
#include "runtime/os/temporary_file.h"
#include "runtime/run/spool.h"
#include "runtime/text/count_of.h"

#include <utility>

namespace rowflow {
namespace {

/// The text of many files until each is written in one go: the latest in memory, the rest in one temporary
/// file.
class FileTexts {
public:
    void add(const std::string& path, std::string_view text, std::string_view between) {
        const auto [entry, isNew] = files_.try_emplace(path);
        entry->second.latest.append(isNew ? "" : between).append(text);
        held_ += text.size();
        if (held_ > mostHeld)
            spill();
    }

    size_t size() const { return files_.size(); }

    /// In the order of their paths. `write` is given a function that hands it the file's text, piece by
    /// piece.
    using Pieces = std::function<void(const std::function<void(std::string_view)>&)>;
    void forEach(const std::function<void(const std::string& path, const Pieces&)>& write) const {
        std::string piece;
        for (const auto& file : files_) {
            write(file.first, [&](const auto& take) {
                for (const auto& [offset, size] : file.second.spilled) {
                    piece.resize(size);
                    spill_->read(offset, piece.data(), size);
                    take(piece);
                }
                take(file.second.latest);
            });
        }
    }

private:
    static constexpr size_t mostHeld = 32 << 20;

    struct Text {
        std::vector<std::pair<uint64_t, size_t>> spilled;
        std::string latest;
    };

    void spill() {
        if (!spill_)
            spill_ = std::make_unique<TemporaryFile>();
        for (auto& [path, text] : files_) {
            if (text.latest.empty())
                continue;
            text.spilled.emplace_back(spill_->size(), text.latest.size());
            spill_->append(text.latest);
            std::string().swap(text.latest);
        }
        held_ = 0;
    }

    std::map<std::string, Text> files_;
    std::unique_ptr<TemporaryFile> spill_;
    size_t held_ = 0;
};

class DividedFileSink : public Operator {
public:
    DividedFileSink(const std::shared_ptr<const FileNames>& names, FileFormat format, RunContext& run)
        : divider_(names, run), format_(std::move(format)), folder_(OutputFolder::of(run, names->folder())),
          run_(run) {}

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        const auto texts = std::make_shared<std::vector<std::pair<std::string, std::string>>>();
        size_t bytes = 0;
        for (RowsOfFile& file : divider_.divide(batch, errors)) {
            try {
                const OutputBuffer text = formatOf(file.path).format(take(batch, file.rows));
                bytes += texts->emplace_back(std::move(file.path), text.text()).second.size();
            } catch (const RefusedRows& refused) {
                errors.addFromTaken(refused.errors, file.rows);
            }
        }
        if (!errors.empty())
            throw RefusedRows(std::move(errors));
        output.inOrder(bytes, [this, texts] {
            for (const auto& [path, text] : *texts)
                texts_.add(path, text, format_.between);
        });
    }

    void finish() override {
        texts_.forEach([this](const std::string& path, const FileTexts::Pieces& pieces) {
            run_.throwIfStopping();
            claimFile(run_, path, format_.continuing ? fmt::format("{}", fmt::ptr(folder_)) : "");
            const std::string old = folder_->currentOf(path);
            const FileFormat& format = formatOf(path);
            OutputFile file(path, folder_->create(path), format.encoding);
            if (format_.continuing)
                file.startWith(old);
            file.write(format.opening);
            pieces([&](std::string_view text) { file.write(text); });
            file.write(format.closing);
            file.prepare();
        });
    }

    void report(OperatorReport& report) const override { report.details.set("files", texts_.size()); }

private:
    const FileFormat& formatOf(const std::string& path) {
        if (!format_.continuing)
            return format_;
        const std::lock_guard lock(mutex_);
        auto found = continued_.find(path);
        if (found == continued_.end())
            found = continued_.emplace(path, formatToAppend(format_, folder_->currentOf(path), path)).first;
        return found->second ? *found->second : format_;
    }

    FileNames::Divider divider_;
    const FileFormat format_;
    std::shared_ptr<OutputFolder> folder_;
    RunContext& run_;
    FileTexts texts_;
    std::mutex mutex_;
    std::map<std::string, std::optional<FileFormat>> continued_;
};

class DividedTableSink : public Operator {
public:
    DividedTableSink(const std::shared_ptr<const FileNames>& names, const Schema& columns,
                     StartFileWriter startWriter, RunContext& run)
        : divider_(names, run), startWriter_(std::move(startWriter)), run_(run), node_(run.startingNode),
          rows_(typesOf(columns), {}, &run.memory) {
        // Each file stays open until the commit.
        raiseDescriptorLimit();
    }

    void process(size_t, const Batch& batch, Output& output) override {
        constexpr size_t mostFiles = 10'000;
        RowErrors errors;
        for (const RowsOfFile& file : divider_.divide(batch, errors)) {
            batchesOfFile_[file.path].push_back(rows_.batches());
            rows_.append(rows_.pack(take(batch, file.rows), output.origin()));
        }
        if (batchesOfFile_.size() > mostFiles)
            throw RunError(
                "its rows make more than {} workbooks. Choose an expression with fewer values, or write CSV.",
                digitsOf(mostFiles));
        output.fail(batch, errors);
    }

    Task next() override {
        if (batchesOfFile_.empty())
            return {};
        auto file = batchesOfFile_.extract(batchesOfFile_.begin());
        run_.startingNode = node_;
        TableWriter& writer = *writers_.emplace_back(startWriter_(file.key(), run_));
        std::vector<std::pair<size_t, RowErrors>> failed;
        for (const size_t index : file.mapped()) {
            RowErrors errors;
            writer.write(rows_.read(index), errors);
            if (!errors.empty())
                failed.emplace_back(index, std::move(errors));
        }
        writer.finish();
        return [this, failed = std::move(failed)](Output& output) {
            for (const auto& [index, errors] : failed) {
                output.resume(rows_.originOf(index));
                output.fail(rows_.read(index), errors);
            }
        };
    }

    void report(OperatorReport& report) const override {
        report.details.set("files", writers_.size());
        for (const std::unique_ptr<TableWriter>& writer : writers_)
            std::ranges::move(writer->warnings(), std::back_inserter(report.warnings));
    }

private:
    FileNames::Divider divider_;
    StartFileWriter startWriter_;
    RunContext& run_;
    size_t node_;
    Spool rows_;
    std::map<std::string, std::vector<size_t>> batchesOfFile_;
    std::vector<std::unique_ptr<TableWriter>> writers_;
};

std::shared_ptr<const FileNames> bindFileNames(BindContext& node) {
    node.needsEnd("files appear only at the end. Write to a table or a topic.");
    node.explain("writes a file for each value of " + node["path"].text());
    return std::make_shared<const FileNames>(node);
}

}

BoundNode bindDividedFileSink(BindContext& node, const FileFormat& format) {
    return {.start = [names = bindFileNames(node), format](RunContext& run) {
        return settingRefusedRowsAside(std::make_unique<DividedFileSink>(names, format, run));
    }};
}

BoundNode bindDividedTableSink(BindContext& node, StartFileWriter startWriter) {
    return {.start =
                [names = bindFileNames(node), columns = node.input(),
                 startWriter = std::move(startWriter)](RunContext& run) {
                    return std::make_unique<DividedTableSink>(names, columns, startWriter, run);
                },
            .sequential = true};
}

}
