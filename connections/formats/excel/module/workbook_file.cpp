#include "connections/formats/excel/module/workbook_file.h"

namespace rowflow {
namespace {

std::shared_ptr<InputFile> openIfPresent(const std::string& path) {
    return storageOf(path).exists(realPath(path)) ? std::make_shared<InputFile>(path) : nullptr;
}

FileStamp stampOf(const std::shared_ptr<InputFile>& file) {
    return file ? file->stamp() : FileStamp();
}

}

WorkbookFile::WorkbookFile(const std::string& path, bool dropsOld) : path_(path), file_(path) {
    try {
        if (!dropsOld && !OutputFile::isWrittenInPlace(path)) {
            const std::shared_ptr<InputFile> file = openIfPresent(path);
            stamp_ = stampOf(file);
            if (stamp_->size > 0)
                old_ = std::make_unique<Workbook>(file);
        }
        edit_ = std::make_unique<WorkbookEdit>(old_.get(), path);
    } catch (const RunError& problem) {
        throw RunError(
            "{} is left alone, since it may have sheets that would be lost. Write to another file, "
            "or set {} to replace it. The reason: {}",
            path, SettingKey{"dropOtherSheets"}, problem.what());
    }
}

std::string WorkbookFile::loneSheet() const {
    return old_ && old_->sheets().size() == 1 ? old_->sheets().front().name : "";
}

void WorkbookFile::prepare() {
    // A file that was rewritten in place would otherwise be reported as damaged.
    checkUnchanged();
    ZipWriter zip(file_, path_);
    edit_->write(zip);
    file_.prepare();
    // No other run can replace a prepared file.
    checkUnchanged();
}

void WorkbookFile::checkUnchanged() const {
    if (stamp_ && stampOf(openIfPresent(path_)) != *stamp_)
        throw RunError(
            "{} has changed since this run read it, and replacing it would lose that change. Run the "
            "flow again.",
            path_);
}

}
