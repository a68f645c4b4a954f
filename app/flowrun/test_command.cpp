#include "analysis/testing/test_run.h"
#include "app/flowrun/commands.h"
#include "app/flowrun/text_table.h"
#include "runtime/os/staged_file.h"
#include "runtime/text/count_of.h"

#include <QXmlStreamWriter>

#include <algorithm>

namespace rowflow {
namespace {

struct TestOutcome {
    std::string name;
    std::vector<ExpectationResult> expectations;
    /// Why it could not be run to its end, or empty.
    std::string error;
    double seconds = 0;

    size_t failures() const {
        return static_cast<size_t>(std::ranges::count_if(
            expectations, [](const ExpectationResult& each) { return !each.failure.empty(); }));
    }
};

std::vector<std::string> testFilesIn(const std::vector<std::string>& arguments) {
    std::vector<std::string> files;
    for (const std::string& argument : arguments) {
        std::error_code problem;
        if (!std::filesystem::is_directory(argument, problem)) {
            files.push_back(argument);
            continue;
        }
        std::set<std::string> found;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(argument)) {
            if (entry.path().string().ends_with(FlowTest::ending))
                found.insert(entry.path().lexically_normal());
        }
        if (found.empty())
            throw UsageError("{} has no file that ends in {}.", argument, FlowTest::ending);
        files.insert(files.end(), found.begin(), found.end());
    }
    return files;
}

TestOutcome outcomeOfTest(const std::string& path, const CommandLine& line, const Registry& registry) {
    const auto start = std::chrono::steady_clock::now();
    TestOutcome outcome{path};
    try {
        const FlowTest test = loadTest(path);
        CommandLine forFlow = line;
        forFlow.arguments = {test.pathOf(test.flow)};
        outcome.expectations = runTest(test, loadFlow(forFlow.arguments.front()),
                                       line.has("record") ? TestMode::Record : TestMode::Compare, registry,
                                       forFlow.environment());
    } catch (const Error& error) {
        outcome.error = error.what();
    }
    outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return outcome;
}

std::string differencesText(const ExpectationResult& result) {
    TextTable table;
    table.add({"", "Row", "Column", "Expected", "Actual"});
    for (const auto& [row, column, expected, actual] : result.differences)
        table.add({"", forTerminal(row, 60), forTerminal(column, 60), forTerminal(expected, 200),
                   forTerminal(actual, 200)});
    return result.differences.empty() ? "" : table.text();
}

void printTestOutcome(const TestOutcome& outcome, const CommandLine& line) {
    const std::string name = forTerminal(outcome.name);
    if (!outcome.error.empty())
        fmt::print("ERROR {}: {}\n", name, forTerminal(outcome.error, 5000));
    for (const ExpectationResult& result : outcome.expectations) {
        if (!result.failure.empty())
            fmt::print("FAIL {}: {}: {}\n{}", name, forTerminal(result.place), forTerminal(result.failure),
                       differencesText(result));
        else if (!line.quiet)
            fmt::print("{} {}: {}: {}\n", line.has("record") ? "RECORDED" : "PASS", name,
                       forTerminal(result.place), countOf(result.rows, "row"));
    }
}

QByteArray junitOf(const std::vector<TestOutcome>& outcomes) {
    QByteArray bytes;
    QXmlStreamWriter xml(&bytes);
    const auto attribute = [&](const char* name, const std::string& value) {
        xml.writeAttribute(name, QString::fromStdString(forTerminal(value, 5000)));
    };
    const auto addCase = [&](const TestOutcome& outcome, const std::string& name, const char* kind,
                             const std::string& message, const std::string& details) {
        xml.writeStartElement("testcase");
        attribute("classname", outcome.name);
        attribute("name", name);
        if (!message.empty()) {
            xml.writeStartElement(kind);
            attribute("message", message);
            xml.writeCharacters(QString::fromStdString(details));
            xml.writeEndElement();
        }
        xml.writeEndElement();
    };
    xml.setAutoFormatting(true);
    xml.writeStartDocument();
    xml.writeStartElement("testsuites");
    for (const TestOutcome& outcome : outcomes) {
        xml.writeStartElement("testsuite");
        attribute("name", outcome.name);
        attribute("tests", std::to_string(std::max<size_t>(outcome.expectations.size(), 1)));
        attribute("failures", std::to_string(outcome.failures()));
        attribute("errors", outcome.error.empty() ? "0" : "1");
        attribute("time", fmt::format("{:.3f}", outcome.seconds));
        if (!outcome.error.empty())
            addCase(outcome, "run", "error", outcome.error, "");
        for (const ExpectationResult& result : outcome.expectations)
            addCase(outcome, result.place, "failure", result.failure, differencesText(result));
        xml.writeEndElement();
    }
    xml.writeEndDocument();
    return bytes;
}

int runTests(const CommandLine& line, const Registry& registry) {
    line.expectArguments(1, SIZE_MAX, "test TEST|FOLDER...");
    const std::string junitPath = line.valueOf("junit");
    if (line.has("junit") && !junitPath.ends_with(".xml"))
        throw UsageError("--junit takes the name of a file that ends in .xml.");
    std::vector<TestOutcome> outcomes;
    size_t failed = 0;
    for (const std::string& path : testFilesIn(line.arguments)) {
        const TestOutcome& outcome = outcomes.emplace_back(outcomeOfTest(path, line, registry));
        printTestOutcome(outcome, line);
        failed += outcome.failures() > 0 || !outcome.error.empty() ? 1 : 0;
    }
    if (line.has("junit")) {
        StagedFile file(junitPath);
        file.write(junitOf(outcomes).toStdString());
        file.stage();
        file.commit();
    }
    if (!line.quiet || failed > 0)
        fmt::print("{}, {} failed.\n", countOf(outcomes.size(), "test"), failed);
    return failed > 0 ? RunFailed : Success;
}

}

Command testCommand() {
    return {"test",
            {{"test TEST|FOLDER...", "Run flows on given rows, and compare with the expected ones."}},
            runTests,
            {{{"record"}, "For test: write the expected rows from what the flow gives now."},
             {{"junit"}, "For test: also write the results as JUnit XML.", "FILE"}}};
}

}
