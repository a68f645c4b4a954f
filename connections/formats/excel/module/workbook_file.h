#pragma once

#include "connections/formats/excel/excel_file.h"
#include "connections/storage/compressor.h"
#include "connections/storage/output_file.h"
#include "runtime/os/temporary_file.h"

#include <deque>

namespace rowflow {

/// The styles that every written workbook has, by the numbers that cells use.
enum CellStyle : uint8_t {
    GeneralStyle,
    HeaderStyle,
    /// Stays text even after the cell is edited.
    QuotedStyle,
    DateStyle,
    TimestampStyle,
    FineTimestampStyle,
    InstantStyle,
    FineInstantStyle,
    TimeStyle,
    FineTimeStyle,
    DurationStyle,
    FineDurationStyle,
    /// With no decimals. Each of the next `mostStyledDecimals` shows one more.
    FixedStyle,
};

inline constexpr size_t mostStyledDecimals = 30;
/// Larger parts need Zip64, which Excel reads only in part.
inline constexpr uint64_t mostWrittenBytes = uint64_t{4000} << 20;

/// A workbook that takes the place of the old file when the run commits. Its sheets wait, compressed, in
/// temporary files.
class WorkbookFile : public Change {
public:
    struct Sheet {
        /// Empty where the node names none.
        std::string name;
        /// The XML before the rows, which is known only after them.
        std::string head;
        /// The rest, deflated.
        TemporaryFile body;
        ContentSum bodySum;

        std::string shownName() const { return name.empty() ? std::string(defaultSheetName) : name; }
    };

    explicit WorkbookFile(const std::string& path) : path_(path), file_(path) {}

    /// `replacesAll` allows the loss of whatever other sheets the old file has.
    Sheet& addSheet(const std::string& name, bool replacesAll);

    Kind kind() const override { return Kind::File; }
    std::string target() const override { return file_.target(); }
    void prepare() override;
    void commit() override { file_.commit(); }

private:
    void checkOldSheets() const;
    void addPart(const std::string& name, std::string_view xml, const Sheet* followedBy = nullptr);
    void write(std::string_view bytes);

    std::string path_;
    OutputFile file_;
    std::deque<Sheet> sheets_;
    bool replacesAll_ = false;
    /// The archive's list of its parts.
    std::string directory_;
    size_t parts_ = 0;
    uint64_t written_ = 0;
};

inline constexpr std::string_view xmlDeclaration =
    "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";

}
