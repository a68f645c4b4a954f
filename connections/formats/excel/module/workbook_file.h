#pragma once

#include "connections/formats/excel/module/workbook_edit.h"

namespace rowflow {

/// A workbook that takes the place of the old file when the run commits. Its new sheets wait, compressed, in
/// temporary files. The old file is opened at once, since cells are written by its styles and its epoch.
class WorkbookFile : public Change {
public:
    /// With `dropsOld`, nothing of the old file is read or kept. Throws RunError.
    WorkbookFile(const std::string& path, bool dropsOld);

    bool keepsOld() const { return old_ != nullptr; }
    /// The name of the old workbook's sheet if it has only one, or else empty.
    std::string loneSheet() const;
    Date epoch() const { return old_ ? old_->epoch() : epochOf1900; }
    CellStyles& styles() { return edit_->styles(); }
    /// As `WorkbookEdit::addSheet`.
    WrittenSheet& addSheet(WrittenSheet sheet, bool takesLoneSheet) {
        return edit_->addSheet(std::move(sheet), takesLoneSheet);
    }

    Kind kind() const override { return Kind::File; }
    std::string target() const override { return file_.target(); }
    void prepare() override;
    void commit() override { file_.commit(); }

private:
    void checkUnchanged() const;

    std::string path_;
    OutputFile file_;
    /// What was there at the start, all zero for no file. None where that does not matter.
    std::optional<FileStamp> stamp_;
    std::unique_ptr<Workbook> old_;
    std::unique_ptr<WorkbookEdit> edit_;
};

}
