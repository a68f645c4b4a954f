#include "connections/formats/other_formats.h"

#include "runtime/diagnostics/errors.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

using namespace std::string_view_literals;

struct OtherFormat {
    std::string_view mark;
    std::string_view what;
    std::string_view advice;
    size_t offset = 0;
};

constexpr std::string_view tarAdvice =
    "Unpack it, or pipe one of its files from tar -xOf and set \"path\" to \"-\".";

constexpr OtherFormat otherFormats[] = {
    {"PK\x03\x04", "a workbook or an archive", "Read a workbook with readExcel, or unpack an archive."},
    {"\xD0\xCF\x11\xE0", "an old or encrypted workbook", "Save it as .xlsx and use readExcel."},
    {"SQLite format 3", "a database", "Read it with readSql."},
    {"ustar\0"sv, "a tar archive", tarAdvice, 257},
    {"ustar  \0"sv, "a tar archive", tarAdvice, 257},
    {"7z\xBC\xAF", "a 7-Zip archive", "Unpack it."},
    {"PAR1\x15", "a Parquet file", "Export it as CSV or JSON."},
    {"\x1F\x8B", "compressed with gzip", "End its name in .gz, or unpack it."},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", "End its name in .zst, or unpack it."},
    {"\3757zXZ", "compressed with xz", "Unpack it, or pipe it from xzcat and set \"path\" to \"-\"."},
    {"1AY&SY", "compressed with bzip2", "Unpack it, or pipe it from bzcat and set \"path\" to \"-\".", 4}};

}

void refuseOtherFormats(std::string_view name, std::string_view head, std::string_view wanted) {
    for (const OtherFormat& format : otherFormats) {
        if (head.size() > format.offset && head.substr(format.offset).starts_with(format.mark))
            throw RunError("{} is {}, and not {} text. {}", name, format.what, wanted, format.advice);
    }
}

std::string binaryEndingOf(std::string_view path, const std::vector<FormatType>& formats) {
    std::vector<std::string> extensions{"ods", "zip", "xz", "bz2", "parquet"};
    for (const FormatType& format : formats) {
        if (!format.isText)
            std::ranges::copy(format.fileExtensions, std::back_inserter(extensions));
    }
    for (const std::string& extension : extensions) {
        if (lowerAscii(path).ends_with('.' + extension))
            return '.' + extension;
    }
    return {};
}

}
