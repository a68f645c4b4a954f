#pragma once

#include "connections/storage/input_file.h"

namespace rowflow {

/// The same text with comments and CDATA blanked, since they may hold anything. It may point into `copy`.
std::string_view onlyMarkup(std::string_view xml, std::string& copy);

/// Cuts the content of one element, such as `sheetData`, between its items, so that the blocks can be
/// parsed apart.
class XmlBlocks {
public:
    static constexpr size_t mostItemBytes = 64 << 20;

    /// `workbook` is for messages. Throws RunError, as `next` does.
    XmlBlocks(std::unique_ptr<ByteReader> source, std::string_view container, std::string_view item,
              size_t blockBytes, std::string workbook);

    /// None at the end.
    std::optional<std::string> next();
    /// The offset of the last item that starts before `end`, or npos.
    size_t lastItem(std::string_view xml, size_t end) const;
    /// All up to the first item. With the trailer it makes a document without items.
    const std::string& leader() const { return leader_; }
    /// All from the container's end tag on, once `next` has given none.
    std::string_view trailer() const { return trailer_; }
    std::optional<double> progress() const { return source_->progress(); }

private:
    bool readMore();
    void enter(std::string_view container);

    std::unique_ptr<ByteReader> source_;
    size_t blockBytes_;
    std::string workbook_;
    std::string itemStart_;
    std::string containerEnd_;
    std::string rest_;
    std::string leader_;
    std::string trailer_;
    bool ended_ = false;
};

}
