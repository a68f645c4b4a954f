// Measures the editor's start, previews, panning, and how long a run keeps its window waiting.
// Usage: editor_benchmark FILE.csv, on a display or under xvfb-run. With --run FLOW it prints only the
// seconds from Run to the painted outcome of that flow.

#include "app/editor/look/theme.h"
#include "app/editor/model/tidy_layout.h"
#include "app/editor/window/editor_window.h"
#include "app/process.h"
#include "expressions/expression.h"
#include "nodes/builtins.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QProcess>
#include <QScreen>
#include <QTemporaryDir>
#include <QWindow>

using namespace rowflow;

namespace {

void waitUntil(const std::function<bool()>& done) {
    while (!done())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

/// Paints what is due, and waits until the display server has it.
void finishFrame(const QWidget& window) {
    QCoreApplication::processEvents();
    QCoreApplication::processEvents();
    window.screen()->grabWindow(window.winId(), 0, 0, 1, 1);
}

void printTimes(std::string_view what, std::vector<double> times) {
    std::ranges::sort(times);
    fmt::print("{:<44} median {:6.1f} ms   95% {:6.1f} ms   worst {:6.1f} ms\n", what,
               times[times.size() / 2], times[times.size() * 95 / 100], times.back());
}

double lap(QElapsedTimer& timer) {
    const double milliseconds = static_cast<double>(timer.nsecsElapsed()) / 1e6;
    timer.start();
    return milliseconds;
}

void measure(std::string_view what, int times, const std::function<void(int)>& step) {
    std::vector<double> laps;
    QElapsedTimer timer;
    timer.start();
    for (int i = 0; i < times; ++i) {
        step(i);
        laps.push_back(lap(timer));
    }
    printTimes(what, laps);
}

Json computing(const std::string& expression) {
    return Json::object(
        {{"fields", Json::array({Json::object({{"name", "key"}, {"expression", expression}})})}});
}

void measurePreviewAndRun(EditorWindow& window, const std::string& input, const std::string& output) {
    OpenFlow& flow = window.workspace.flow;
    flow.clear();
    flow.edit("build", [&](FlowEdit& edit) {
        edit.add({"read", "readCsv", "", {}, Json::object({{"path", input}})});
        edit.add({"compute", "compute", "", {}, computing("1")});
        edit.add({"filter", "filter", "", {}, Json::object({{"condition", "key IS NOT NULL"}})});
        edit.add({"write", "writeCsv", "", {}, Json::object({{"path", output}})});
        for (size_t i = 1; i < edit.flow.nodes.size(); ++i)
            edit.wire({{edit.flow.nodes[i - 1].id, "out"}, {edit.flow.nodes[i].id, "in"}});
        tidyLayout(edit.flow, edit.registry);
    });
    finishFrame(window);
    window.workArea().canvas->goTo("filter");
    waitUntil([&] { return !window.previewer.isBusy(); });
    const ShownRows& first = window.findChild<RowsPane*>()->rows();
    if (first.rows == 0)
        throw Error("{} gave no rows. {}", input, first.obstacle.toStdString());
    const std::string column = quoteName(first.columns.front().name.toStdString());
    measure("From an edit to its painted preview", 40, [&](int i) {
        flow.edit("edit", [&](FlowEdit& edit) {
            edit.configure("compute", computing(fmt::format("LOWER({}) || '{}'", column, i)));
        });
        waitUntil([&] { return !window.previewer.isBusy(); });
        finishFrame(window);
    });

    std::vector<double> gaps;
    QElapsedTimer timer;
    QTimer ticks;
    ticks.setTimerType(Qt::PreciseTimer);
    QObject::connect(&ticks, &QTimer::timeout, [&] { gaps.push_back(lap(timer)); });
    timer.start();
    ticks.start(5);
    window.runner.run(std::nullopt);
    waitUntil([&] { return !window.runner.isRunning() && !gaps.empty(); });
    printTimes("Between ticks of a 5 ms timer during a run", gaps);
    fmt::print("{}\n", window.runner.status().toStdString());
}

void measureRun(EditorWindow& window) {
    QElapsedTimer timer;
    timer.start();
    window.runner.run(std::nullopt);
    waitUntil([&] { return !window.runner.isRunning(); });
    finishFrame(window);
    if (window.runner.outcome() != RunStatus::Succeeded)
        throw Error("{}", window.runner.status().toStdString());
    fmt::print("{}\n", lap(timer) / 1000);
}

void measurePanning(EditorWindow& window) {
    window.workspace.flow.clear();
    window.workspace.flow.edit("build", [](FlowEdit& edit) {
        constexpr int chain = 25;
        for (int i = 0; i < 1000; ++i) {
            const bool starts = i % chain == 0;
            edit.flow.nodes.push_back(
                {std::to_string(i),
                 starts ? "rows" : "compute",
                 fmt::format("Step {}", i),
                 {},
                 starts ? Json::object({{"columns", Json::array({"n"})}}) : computing("n")});
            if (!starts)
                edit.flow.edges.push_back({{std::to_string(i - 1), "out"}, {std::to_string(i), "in"}});
        }
        tidyLayout(edit.flow, edit.registry);
    });
    finishFrame(window);
    waitUntil([&] { return !window.previewer.isBusy(); });
    Canvas& canvas = *window.workArea().canvas;
    for (const double zoom : {1.0, detailZoom, 0.0}) {
        canvas.fitAll();
        if (zoom > 0)
            canvas.setZoom(zoom);
        finishFrame(window);
        measure(fmt::format("A frame of panning 1,000 nodes at {:.0f}%", canvas.zoom() * 100), 240,
                [&](int i) {
                    canvas.panBy(QPoint(8, 2) * (i / 30 % 2 == 0 ? 1 : -1));
                    finishFrame(window);
                });
    }
}

}

int main(int argc, char** argv) try {
    const bool onlyRuns = argc == 3 && argv[1] == std::string_view("--run");
    if (argc != 2 && !onlyRuns)
        throw Error("Usage: editor_benchmark FILE.csv, or editor_benchmark --run FLOW");
    const QTemporaryDir home;
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"})
        qputenv(variable, home.path().toUtf8());
    prepareProcess();
    const QApplication application(argc, argv);
    Registry registry;
    registerBuiltins(registry);
    const PluginSurvey plugins = loadPlugins(registry, {});
    applyTheme(ThemeChoice::Light);
    EditorWindow window(registry, {}, {}, plugins);
    window.show();
    window.open(onlyRuns ? argv[2] : ROWFLOW_SOURCE_DIR "/resources/examples/orders.flow.json");
    window.workspace.flow.setTrusted(true);
    waitUntil([&] {
        return window.windowHandle()->isExposed() && window.previewer.watched() && !window.previewer.isBusy();
    });
    finishFrame(window);
    if (onlyRuns)
        measureRun(window);
    // A start is timed in a process of its own, so that loading the libraries counts.
    if (onlyRuns || argv[1] == std::string_view("--only-start")) {
        std::fflush(stdout);
        std::quick_exit(QDir(home.path()).removeRecursively() ? 0 : 1);
    }
    measure("From launch to the example and its rows", 10,
            [](int) { QProcess::execute(QCoreApplication::applicationFilePath(), {"--only-start"}); });
    measurePreviewAndRun(window, std::filesystem::absolute(argv[1]), home.filePath("out.csv").toStdString());
    measurePanning(window);
    LatestJob::waitForAll();
} catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
