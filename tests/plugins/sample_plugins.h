#pragma once

#include "tests/support/flow_folder.h"

#include <QProcess>

namespace rowflow::test {

/// Where the build has put the native plugin "template" or "sample".
std::string nativePluginFolder(const std::string& name);
inline constexpr const char* pythonPluginFolder = ROWFLOW_SOURCE_DIR "/tests/sample_plugins/python";

/// Adds those three to the registry in which the tests' flows run, once.
void useSamplePlugins();

/// flowrun, started in a folder that is also its home. `variables` are like "NAME=value".
class Flowrun : public QProcess {
public:
    Flowrun(const FlowFolder& folder, const QStringList& arguments, const QStringList& variables = {});

    /// Waits, and gives its exit status on a line, and then all that it printed.
    std::string outcome();
};

}

#define VERIFY_HAS(text, words) QVERIFY2((text).find(words) != std::string::npos, (text).c_str())
