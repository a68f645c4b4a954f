#include "app/flowrun/report_file.h"

#include "app/flowrun/used_files.h"
#include "connections/storage/file_pattern.h"
#include "connections/storage/input_file.h"
#include "connections/storage/output_file.h"
#include "runtime/os/log.h"

namespace rowflow {
namespace {

bool holdsOtherThanReport(const std::string& path) {
    if (FileStamp::of(path).size == 0)
        return false;
    constexpr std::string_view opening = "{\n  \"status\": \"";
    std::string start(opening.size(), '\0');
    InputFile(path).preview()->read(start.data(), start.size());
    return start != opening;
}

}

ReportFile::ReportFile(const CommandLine& line) : line_(line), path_(line.reportFile) {
    if (path_.empty())
        return;
    OutputFile::check(path_);
    refuseFlowFile(line, "report");
    mayBeData_ = !OutputFile::isWrittenInPlace(path_) && holdsOtherThanReport(path_);
    if (!mayBeData_)
        leaveOutOfPatterns(path_);
}

void ReportFile::checkAgainst(const Plan& plan) {
    refuseUsedFile(line_, "report", plan.references.get());
    if (plan.references && plan.problems.empty())
        mayBeData_ = false;
}

bool ReportFile::write(const Plan& plan, const RunReport& report) const {
    if (path_.empty())
        return true;
    try {
        if (mayBeData_)
            throw RunError("{} is left as it is, since it is no report and the flow may use it.", path_);
        OutputFile file(path_);
        file.write(reportJson(plan, report).pretty());
        file.prepare();
        file.commit();
        return true;
    } catch (const RunError& error) {
        printLog("--report: {}\n", error.what());
        return false;
    }
}

}
