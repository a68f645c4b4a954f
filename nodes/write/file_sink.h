#pragma once

#include "connections/formats/output_buffer.h"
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
};

/// The `start` of a sink that writes a file, and also its trait, by which a cluster makes the text elsewhere.
struct FileSinkStart {
    std::string path;
    FileFormat format;
    std::optional<size_t> lateKeysFrom;

    std::unique_ptr<Operator> operator()(RunContext& run) const;
};

Setting outputPathSetting();

/// Binds a sink that writes its input to the file at its setting `path`.
BoundNode bindFileSink(BindContext& node, const FileFormat& format);

}
