#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

/// A file of any of these formats as a table.
ConnectionType fileConnectionType(const std::vector<FormatType>& formats);

/// The format that the ending of a name means, or that recognises the content; else the first.
const FormatType& formatOfPath(const std::vector<FormatType>& formats, std::string_view path);
const FormatType& formatOfContent(const std::vector<FormatType>& formats, std::string_view content);

struct OpenedFiles {
    TablePtr table;
    /// From before they were opened.
    std::optional<Fingerprint> stamps;
};

/// Where `cache` is not null, files are examined only once while the request and their stamps stay the same.
OpenedFiles openFiles(const FormatType& format, const FileRequest& request, ResultCache* cache);

}
