#include "nodes/write/file_names.h"

#include "connections/storage/output_file.h"
#include "nodes/flow_outputs.h"
#include "runtime/columns/convert.h"
#include "runtime/plan/inner_flows.h"
#include "runtime/text/count_of.h"
#include "runtime/text/url_scheme.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

constexpr size_t mostOutputFiles = 1'000'000;
constexpr size_t longestFileName = 255;

}

FileNames::FileNames(const BindContext& node) : template_(node, "path") {
    const std::string& start = template_.literals().front();
    if (!schemeOf(start).empty())
        throw SettingError("path", "a file for each value must be on this machine. Write to a folder.");
    folder_ = start.substr(0, start.rfind('/') + 1);
    if (folder_.empty())
        folder_ = ".";
    for (const std::string& literal : std::span(template_.literals()).subspan(1)) {
        if (literal.find("/../") != std::string::npos || literal.ends_with("/.."))
            throw SettingError("path", "\"..\" after a value would leave its folder. Remove it.");
    }
    OutputFile::checkWithFolders(folder_ / "x");
}

std::string FileNames::pathOf(std::span<const ColumnPtr> values, size_t row) const {
    const std::vector<std::string>& literals = template_.literals();
    std::string path = literals.front();
    for (size_t part = 0; part < values.size(); ++part) {
        const std::string_view value = values[part]->texts()[row];
        // Such a value could make the step "..".
        const bool hidesDots = value.find_first_not_of('.') == std::string_view::npos;
        for (const char c : value) {
            if (c == '/' || c == '%' || c == '\x7F' || static_cast<unsigned char>(c) < ' ' || hidesDots)
                fmt::format_to(std::back_inserter(path), "%{:02X}", static_cast<int>(c));
            else
                path += c;
        }
        path += literals[part + 1];
    }
    return path;
}

FileNames::Divider::Divider(std::shared_ptr<const FileNames> names, const RunContext& run)
    : names_(std::move(names)) {
    for (const std::filesystem::path& file : run.plan->references->environment().flowFiles)
        needed_.push_back(realPath(file));
    for (const std::filesystem::path& file : run.plan->flow->files)
        needed_.push_back(realPath(file));
    for (const FlowOutput& output : outputsOf(*run.plan))
        needed_.push_back(realPath(output.path));
}

std::vector<RowsOfFile> FileNames::Divider::divide(const Batch& rows, RowErrors& errors) {
    const std::vector<ColumnPtr> values = names_->template_.evaluate(rows, errors);
    std::vector<RowsOfFile> files;
    std::unordered_map<std::string, size_t> byValues;
    std::string key;
    for (uint32_t row = 0; row < rows.rows; ++row) {
        if (errors.has(row))
            continue;
        key.clear();
        for (const ColumnPtr& column : values)
            key.append(column->texts()[row]) += '\xFF';
        auto found = byValues.find(key);
        if (found == byValues.end()) {
            std::string path = names_->pathOf(values, row);
            const std::filesystem::path steps(path);
            if (std::ranges::any_of(steps, [](const std::filesystem::path& step) {
                    return step.native().size() > longestFileName;
                })) {
                errors.add(row, fmt::format("{} makes a name of over {} bytes. Shorten it with LEFT.",
                                            describeRow(values, row), longestFileName));
                continue;
            }
            admit(path, describeRow(values, row));
            found = byValues.emplace(key, files.size()).first;
            files.push_back({std::move(path)});
        }
        files[found->second].rows.push_back(row);
    }
    return files;
}

void FileNames::Divider::admit(const std::string& path, std::string values) {
    const std::lock_guard lock(mutex_);
    const auto [entry, isNew] = valuesByPath_.try_emplace(path, values);
    if (entry->second != values)
        throw RunError("the values ({}) and ({}) both name the file {}. Put a sign between the expressions "
                       "that neither has, such as a slash.",
                       std::min(entry->second, values), std::max(entry->second, values), path);
    if (!isNew)
        return;
    if (valuesByPath_.size() > mostOutputFiles)
        throw RunError("its rows make more than {} files. Choose an expression with fewer values.",
                       digitsOf(mostOutputFiles));
    if (std::ranges::count(needed_, realPath(path)) > 0 || isSqliteDatabase(path))
        throw RunError("the value {} names {}, which is a flow, a database or another node's file. Write "
                       "into a folder of its own.",
                       values, path);
}

}
