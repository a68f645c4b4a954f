#include "connections/storage/output_file.h"

#include "connections/storage/compressor.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/utf8.h"

namespace rowflow {

OutputFile::OutputFile(const std::string& path, const std::string& encoding, unsigned threads)
    : name_(outputNameOf(path)), encoding_(encoding), isInPlace_(isWrittenInPlace(path)),
      transcoder_(isUtf8Name(encoding) ? nullptr : std::make_unique<Transcoder>("UTF-8", encoding)),
      file_(storageOf(path).create(path)),
      compressor_(makeCompressor(compressionOf(path), threads,
                                 [this](std::string_view bytes) { file_->write(bytes); })) {}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view text) {
    std::string encoded;
    if (transcoder_) {
        if (!transcoder_->convert(text, encoded)) {
            throw RunError("cannot write {}: {} has no character for the start of {}. Set {} to UTF-8.",
                           name_, encoding_, inQuotes(text.substr(0, text.find('\n'))),
                           SettingKey{"encoding"});
        }
        text = encoded;
    }
    if (compressor_)
        compressor_->write(text);
    else
        file_->write(text);
}

void OutputFile::prepare() {
    if (compressor_)
        compressor_->finish();
    file_->prepare();
}

void OutputFile::commit() {
    file_->commit();
}

}
