#pragma once

#include "connections/formats/output_buffer.h"
#include "connections/storage/input_file.h"
#include "runtime/plan/bind_context.h"
#include "runtime/run/late_keys.h"

namespace rowflow {

/// How rows become the text of a file.
struct FileFormat {
    std::string encoding = "UTF-8";
    std::string opening;
    /// Called from many threads at once, never with an empty batch.
    std::function<OutputBuffer(const Batch&)> format;
    /// Goes between the texts of two batches.
    std::string between;
    std::string closing;
    /// In place of `format`, where the format has room for a stream's late keys.
    std::function<OutputBuffer(const Batch&, const LateKeys&)> formatWithLateKeys;
    /// Set where the rows are appended: gives the format that goes on from a file with text in it. Its
    /// `opening` is the line end for a file that lacks its last. Throws RunError.
    std::function<FileFormat(const InputFile& old, const std::string& path)> continuing;
};

/// For a format that is `continuing`: the one for the file at `old`, unless that is missing or empty. `name`
/// is for messages.
std::optional<FileFormat> formatToAppend(const FileFormat& format, const std::string& old,
                                         const std::string& name);

/// As `RunContext::claim`, but throws RunError.
void claimFile(RunContext& run, const std::string& path, const std::string& sharedAs);

/// The `start` of a sink that writes a file, and also its trait, by which a cluster makes the text elsewhere.
struct FileSinkStart {
    std::string path;
    FileFormat format;
    std::optional<size_t> lateKeysFrom;

    std::unique_ptr<Operator> operator()(RunContext& run) const;
};

Setting outputPathSetting();
Setting appendSetting(std::string help);

/// Binds a sink that writes its input to the file at its setting `path`.
BoundNode bindFileSink(BindContext& node, const FileFormat& format);

}
