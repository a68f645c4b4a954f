#include "connections/formats/excel/module/xml_blocks.h"

#include "connections/formats/excel/module/zip_archive.h"
#include "runtime/text/ascii.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace rowflow {
namespace {

constexpr size_t nowhere = std::string_view::npos;

bool endsName(std::string_view xml, size_t at) {
    return at < xml.size() && (isAsciiSpace(xml[at]) || xml[at] == '>' || xml[at] == '/');
}

/// Far quicker than `find` where the first byte is common.
size_t search(std::string_view text, std::string_view wanted) {
    const void* found = ::memmem(text.data(), text.size(), wanted.data(), wanted.size());
    return found ? static_cast<const char*>(found) - text.data() : nowhere;
}

}

std::string_view onlyMarkup(std::string_view xml, std::string& copy) {
    for (size_t at = 1; (at = xml.find('!', at)) != nowhere; ++at) {
        if (xml[at - 1] != '<')
            continue;
        if (copy.empty())
            copy = xml;
        const size_t end = std::min(xml.find(xml.substr(at, 2) == "![" ? "]]>" : "-->", at), xml.size());
        std::fill(copy.data() + at - 1, copy.data() + end, ' ');
        at = end;
    }
    return copy.empty() ? xml : copy;
}

XmlBlocks::XmlBlocks(std::unique_ptr<ByteReader> source, std::string_view container, std::string_view item,
                     size_t blockBytes, std::string workbook)
    : source_(std::move(source)), blockBytes_(blockBytes), workbook_(std::move(workbook)) {
    enter(container);
    itemStart_ += item;
}

void XmlBlocks::enter(std::string_view container) {
    while (readMore()) {
        std::string copy;
        const std::string_view xml = onlyMarkup(rest_, copy);
        for (size_t open = 0, close = 0; (open = xml.find('<', close)) != nowhere;) {
            if ((close = xml.find('>', open)) == nowhere)
                break;
            const std::string_view name =
                xml.substr(open + 1, xml.find_first_of(" \t\r\n/>", open) - open - 1);
            const std::string_view prefix = name.substr(0, name.find(':') + 1);
            if (name.substr(prefix.size()) != container)
                continue;
            itemStart_ = fmt::format("<{}", prefix);
            containerEnd_ = fmt::format("</{}", name);
            const bool isEmpty = xml[close - 1] == '/';
            leader_ = rest_.substr(0, isEmpty ? close - 1 : close) + '>';
            rest_.replace(0, close + 1, isEmpty ? containerEnd_ + '>' : "");
            return;
        }
    }
    failAsDamagedWorkbook(workbook_, fmt::format("a part lacks its element {}", container));
}

bool XmlBlocks::readMore() {
    const size_t kept = rest_.size();
    if (kept > mostItemBytes)
        throw RunError("{} has a row or a text that takes more than {} MB. Save the data as CSV.", workbook_,
                       mostItemBytes >> 20);
    // Reading at least as much again as is left over keeps a very long item linear in time.
    const size_t wanted = std::min(std::max(blockBytes_, kept), mostItemBytes + 1 - kept);
    rest_.resize(kept + wanted);
    rest_.resize(kept + source_->read(rest_.data() + kept, wanted));
    return rest_.size() > kept;
}

size_t XmlBlocks::lastItem(std::string_view xml, size_t end) const {
    while (end > 0 && (end = xml.rfind(itemStart_, end - 1)) != nowhere) {
        if (endsName(xml, end + itemStart_.size()))
            return end;
    }
    return nowhere;
}

std::optional<std::string> XmlBlocks::next() {
    while (!ended_) {
        const bool hasMore = readMore();
        std::string copy;
        const std::string_view xml = onlyMarkup(rest_, copy);
        if (const size_t end = search(xml, containerEnd_); end != nowhere) {
            ended_ = true;
            // Only the end of the part shows whether its checksum holds.
            trailer_ = rest_.substr(end);
            std::string after(1 << 16, '\0');
            while (const size_t count = source_->read(after.data(), after.size()))
                trailer_.append(after, 0, trailer_.size() < mostItemBytes ? count : 0);
            rest_.resize(end);
            return std::move(rest_);
        }
        if (!hasMore)
            failAsDamagedWorkbook(workbook_, "its XML stops short");
        if (const size_t cut = lastItem(xml, xml.size()); cut != nowhere && cut > 0) {
            std::string block = std::exchange(rest_, rest_.substr(cut));
            block.resize(cut);
            return block;
        }
    }
    return std::nullopt;
}

}
