#include "connections/formats/excel/module/zip_writer.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr uint64_t stepBytes = 1 << 20;

}

void ZipWriter::add(const std::string& part, std::string_view content) {
    DeflatedPiece piece(content);
    piece.bytes += lastDeflateBlock;
    startPart(part, piece.sum, piece.bytes.size(), true);
    write(piece.bytes);
}

void ZipWriter::add(const std::string& part, const LargePart& content) {
    DeflatedPiece head(content.head);
    DeflatedPiece tail(content.tail);
    if (content.tail.size() <= mostStoredBlockBytes)
        tail.bytes = lastStoredBlockHeader(content.tail.size()) + content.tail;
    else
        tail.bytes += lastDeflateBlock;
    const uint64_t bodySize = content.body.file.size() - lastDeflateBlock.size();
    head.sum.append(content.body.sum);
    head.sum.append(tail.sum);
    startPart(part, head.sum, head.bytes.size() + bodySize + tail.bytes.size(), true);
    write(head.bytes);
    std::string step;
    for (uint64_t done = 0; done < bodySize; done += step.size()) {
        step.resize(std::min(bodySize - done, stepBytes));
        content.body.file.read(done, step.data(), step.size());
        write(step);
    }
    write(tail.bytes);
}

void ZipWriter::copy(const std::string& part, const ZipArchive& from) {
    const ZipArchive::Packed packed = from.openPacked(part);
    startPart(part, packed.content, packed.size, packed.isDeflated);
    std::string step;
    for (uint64_t done = 0; done < packed.size; done += step.size()) {
        step.resize(std::min(packed.size - done, stepBytes));
        if (packed.bytes->read(step.data(), step.size()) < step.size())
            failAsDamagedWorkbook(from.name(), fmt::format("its part {} stops short", part));
        write(step);
    }
}

void ZipWriter::finish() {
    write(directory_ + "PK\x05\x06" + littleEndian(0, 4) + littleEndian(parts_, 2) + littleEndian(parts_, 2) +
          littleEndian(directory_.size(), 4) + littleEndian(written_, 4) + littleEndian(0, 2));
}

void ZipWriter::startPart(const std::string& part, const ContentSum& content, uint64_t packedSize,
                          bool isDeflated) {
    constexpr uint64_t version = 20;
    constexpr uint64_t utf8Flag = 1 << 11;
    constexpr uint64_t deflateMethod = 8;
    constexpr uint64_t firstDayOf1980 = 0x21;
    if (++parts_ >= UINT16_MAX || content.size >= UINT32_MAX)
        throw RunError("{} has too many parts, or too large a one, to be written. Write to another file.",
                       name_);
    const bool isAscii = std::ranges::all_of(part, [](unsigned char c) { return c < 0x80; });
    const std::string fields = littleEndian(version, 2) + littleEndian(isAscii ? 0 : utf8Flag, 2) +
                               littleEndian(isDeflated ? deflateMethod : 0, 2) + littleEndian(0, 2) +
                               littleEndian(firstDayOf1980, 2) + littleEndian(content.checksum, 4) +
                               littleEndian(packedSize, 4) + littleEndian(content.size, 4) +
                               littleEndian(part.size(), 2) + littleEndian(0, 2);
    directory_ += "PK\x01\x02" + littleEndian(version, 2) + fields + littleEndian(0, 10) +
                  littleEndian(written_, 4) + part;
    write("PK\x03\x04" + fields + part);
}

void ZipWriter::write(std::string_view bytes) {
    written_ += bytes.size();
    if (written_ > mostWrittenBytes)
        throw RunError("{} would be larger than {} MB. Write its sheets to several workbooks, or write CSV.",
                       name_, mostWrittenBytes >> 20);
    file_.write(bytes);
}

}
