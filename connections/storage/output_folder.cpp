#include "connections/storage/output_folder.h"

#include <cstring>

namespace rowflow {
namespace {

class FileInFolder : public WritableFile {
public:
    FileInFolder(Descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}

    void write(std::string_view bytes) override {
        if (!writeAll(file_.number(), bytes))
            throw RunError("cannot write {}: {}. Check the disk and its free space.", name_,
                           std::strerror(errno));
    }

    void prepare() override { file_ = Descriptor(); }
    void commit() override {}

private:
    Descriptor file_;
    std::string name_;
};

}

std::shared_ptr<OutputFolder> OutputFolder::of(RunContext& run, const std::filesystem::path& folder) {
    return run.change<OutputFolder>("folder " + realPath(folder / "."),
                                    [&] { return std::make_shared<OutputFolder>(folder); });
}

std::unique_ptr<WritableFile> OutputFolder::create(const std::string& path) {
    return std::make_unique<FileInFolder>(staged().create(path), path);
}

void OutputFolder::prepare() {
    if (staged_)
        staged_->prepare();
}

void OutputFolder::commit() {
    if (staged_)
        staged_->commit();
}

}
