#pragma once

#include "connections/storage/input_file.h"

namespace rowflow {

enum class Compression : uint8_t { None, Gzip, Zstd };

/// By the ending of the name, in any letter case.
Compression compressionOf(std::string_view path);
/// The ending that tells a file's format, in lower case: "csv" for both a.csv and A.CSV.gz.
std::string formatExtension(std::string_view path);
/// The endings, and then each as that of a compressed file.
std::vector<std::string> alsoCompressed(const std::vector<std::string>& extensions);

/// The content of all the members or frames of a compressed file. Reading throws RunError where the file
/// is damaged or cut short.
std::unique_ptr<ByteReader> unpacked(std::unique_ptr<ByteReader> packed, Compression compression,
                                     std::string name);
/// The same for a bare deflate stream, as in a zip archive, whose content has this checksum.
std::unique_ptr<ByteReader> inflated(std::unique_ptr<ByteReader> packed, uint32_t checksum, std::string name);

}
