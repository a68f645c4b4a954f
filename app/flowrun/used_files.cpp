#include "app/flowrun/used_files.h"

#include "connections/storage/file_pattern.h"
#include "connections/storage/input_file.h"
#include "connections/storage/output_file.h"

#include <algorithm>

namespace rowflow {
namespace {

bool replacesFile(const CommandLine& line, const std::string& option) {
    return line.has(option) && !OutputFile::isWrittenInPlace(line.valueOf(option));
}

[[noreturn]] void refuse(const CommandLine& line, const std::string& option, std::string_view use) {
    throw UsageError("--{} would replace {}, which {}. Give it a file of its own.", option,
                     line.valueOf(option), use);
}

std::vector<std::string> filesOf(const NamedFile& named) {
    try {
        return named.isOutput ? std::vector{named.path} : findFiles(named.path, {});
    } catch (const RunError&) {
        return {}; // The node that reads it says so.
    }
}

}

void refuseFlowFile(const CommandLine& line, const std::string& option) {
    if (!replacesFile(line, option))
        return;
    if (isSameFile(line.valueOf(option), line.arguments.front()))
        refuse(line, option, "is the flow");
    if (isSameFile(line.valueOf(option), line.connectionsFile))
        refuse(line, option, "has the connections");
}

void refuseUsedFile(const CommandLine& line, const std::string& option, const References* references) {
    if (!replacesFile(line, option) || !references)
        return;
    const std::string path = realPath(line.valueOf(option));
    for (const NamedFile& named : references->files()) {
        const std::string stream = named.isOutput ? "/dev/stdout" : "/dev/stdin";
        const auto isThat = [&](const std::string& file) {
            return isSameFile(file == "-" ? stream : file, path);
        };
        if (realPath(named.path) == path || std::ranges::any_of(filesOf(named), isThat))
            refuse(line, option, named.isOutput ? "the flow writes" : "the flow uses");
    }
}

}
