// Measures the editor's start, its live rows, its grid and panning, on the orders.csv and customers.csv in
// FOLDER. Usage: editor_benchmark FOLDER, on a display or under xvfb-run. With --run FLOW it prints only the
// seconds from Run to the painted outcome of that flow.

#include "app/editor/look/theme.h"
#include "app/editor/model/tidy_layout.h"
#include "app/editor/window/editor_window.h"
#include "app/process.h"
#include "nodes/builtins.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QProcess>
#include <QScreen>
#include <QScrollBar>
#include <QTemporaryDir>
#include <QWindow>

#include <fstream>
#include <random>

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
    fmt::print("{:<48} median {:6.1f} ms   95% {:6.1f} ms   worst {:6.1f} ms\n", what,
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

/// Orders through a Lookup, a Join and an Aggregate, as a user works on them.
class LiveRowsBenchmark {
public:
    /// `data` has orders.csv and customers.csv.
    LiveRowsBenchmark(EditorWindow& window, const std::filesystem::path& data, const QTemporaryDir& home)
        : window_(window), page_(window.page()), pane_(*page_.workArea().results->data->rows),
          flowPath_(home.filePath("rows.flow.json")) {
        std::ofstream items(home.filePath("items.csv").toStdString());
        items << "item,range,cost\n";
        for (int item = 0; item < 20'000; ++item)
            items << fmt::format("ART-{},range {},{}.{:02}\n", item, item % 40, item % 90, item % 100);
        FlowDocument flow = parseFlow(Json::parse(R"~({"version": 1, "nodes": [
            {"id": "orders", "type": "readCsv"},
            {"id": "lookup", "type": "lookup", "config": {"lookupConnectionId": "customers", "fields": ["firm", "tier"],
                                                          "keys": [{"expression": "LOWER(email)", "column": "email"}]}},
            {"id": "items", "type": "readCsv", "config": {"path": "items.csv"}},
            {"id": "join", "type": "join", "config": {"kind": "left", "keys": [{"left": "item", "right": "item"}]}},
            {"id": "sums", "type": "aggregate", "config": {"groupBy": ["tier", "country", "range"], "fields": [
                {"name": "sold", "expression": "SUM(units * price)"}, {"name": "paid", "expression": "SUM(units * cost)"}]}},
            {"id": "margin", "type": "compute", "config": {"fields": [{"name": "key", "expression": "sold - paid"}]}},
            {"id": "write", "type": "writeCsv", "config": {"path": "out.csv"}}],
            "edges": [{"from": "orders.out", "to": "lookup.in"}, {"from": "lookup.out", "to": "join.left"},
                      {"from": "items.out", "to": "join.right"}, {"from": "join.out", "to": "sums.in"},
                      {"from": "sums.out", "to": "margin.in"}, {"from": "margin.out", "to": "write.in"}]})~"));
        flow.findNode("orders")->config.set("path", (data / "orders.csv").string());
        flow.connections.set("customers",
                             Json::object({{"type", "file"}, {"path", (data / "customers.csv").string()}}));
        std::ofstream(flowPath_.toStdString()) << formatFlow(flow);
    }

    void measureAll() {
        page_.workspace.flow.open(flowPath_);
        finishFrame(window_);
        measureCold();
        measureWarm();
        measureGrid();
    }

private:
    /// `prepare` is not timed.
    void time(std::string_view what, int times, const std::function<void(int)>& prepare,
              const std::function<void(int)>& step) {
        std::vector<double> laps;
        for (int i = 0; i < times; ++i) {
            prepare(i);
            QElapsedTimer timer;
            timer.start();
            step(i);
            finishFrame(window_);
            laps.push_back(lap(timer));
        }
        printTimes(what, laps);
    }

    void watch(const std::string& node) const { page_.previewer.watch(PortEnd{{node, "out"}}); }
    void awaitRows() const {
        waitUntil([&] { return !page_.previewer.isBusy(); });
    }
    void awaitIdle() const {
        waitUntil([&] { return page_.previewer.isIdle(); });
    }

    /// The next port that is watched starts from the files.
    void forget() const {
        page_.previewer.watch(std::nullopt);
        page_.workspace.refresh();
        page_.previewer.stop();
        LatestJob::waitForAll();
        QThreadPool::globalInstance()->waitForDone();
        finishFrame(window_);
    }

    void measureCold() {
        const auto startCold = [this](int) { forget(); };
        time("flowrun, the whole flow", 7, startCold, [&](int) {
            QProcess::execute(QCoreApplication::applicationDirPath() + "/flowrun", {flowPath_, "--quiet"});
        });
        time("The Aggregate's true result, from cold", 7, startCold,
             [&](int) { watch("sums"), awaitRows(); });
        for (const std::string node : {"orders", "lookup", "join"}) {
            time("First rows from cold: " + node, 7, startCold, [&](int) {
                watch(node);
                waitUntil([&] { return pane_.rows().store != nullptr; });
            });
        }
        time("All rows of the Join, from cold", 5, startCold, [&](int) { watch("join"), awaitRows(); });
        forget();
        watch("join");
        waitUntil([&] { return pane_.rows().store != nullptr; });
        std::vector<double> frames;
        for (QElapsedTimer timer; !page_.previewer.isIdle(); QThread::msleep(8)) {
            timer.start();
            scrollAnywhere();
            finishFrame(window_);
            frames.push_back(lap(timer));
        }
        printTimes("A frame of scrolling while work goes on", frames);
    }

    void measureWarm() {
        watch("margin");
        awaitIdle();
        time(
            "Going back to a port", 20, [&](int) { awaitIdle(); },
            [&](int i) { watch(i % 2 == 0 ? "join" : "margin"), awaitRows(); });
        time(
            "From an edit behind the Aggregate to its result", 20, [&](int) { awaitIdle(); },
            [&](int i) {
                page_.workspace.flow.edit("edit", [&](FlowEdit& edit) {
                    edit.configure("margin", computing(fmt::format("sold - paid - {}", i)));
                });
                awaitRows();
            });
    }

    void measureGrid() {
        watch("join");
        awaitIdle();
        TableState& table = pane_.table;
        const auto clear = [&](int) {
            table.arrange([](Arrangement& own) { own = {}; });
            finishFrame(window_);
            LatestJob::waitForAll();
        };
        const auto awaitView = [&] { waitUntil([&] { return !table.isArranging(); }); };
        for (const std::string text : {"firm9.example", "nowhere"})
            time("Searching for " + text, 3, clear,
                 [&](int) { table.arrange([&](Arrangement& own) { own.search = text; }), awaitView(); });
        for (const std::string column : {"id", "placed", "price", "email"}) {
            const size_t position = requireColumn(table.view().schema(), column);
            time("Profiling " + column, 3, clear, [&](int) { profileColumn(table.view(), position); });
            time("Sorting by " + column, 3, clear, [&](int) { table.sortBy(column, true), awaitView(); });
        }
        LatestJob::waitForAll();
        time(
            "A frame of scrolling anywhere, sorted", 240, [](int) {}, [&](int) { scrollAnywhere(); });
    }

    void scrollAnywhere() {
        QScrollBar* bar = pane_.grid->verticalScrollBar();
        bar->setValue(static_cast<int>(random_() % (bar->maximum() + 1)));
    }

    EditorWindow& window_;
    FlowWindow& page_;
    RowsPane& pane_;
    QString flowPath_;
    std::mt19937 random_;
};

void measureRun(EditorWindow& window) {
    QElapsedTimer timer;
    timer.start();
    window.page().runner.run();
    waitUntil([&] { return !window.page().runner.isRunning(); });
    finishFrame(window);
    if (window.page().runner.outcome() != RunStatus::Succeeded)
        throw Error("{}", window.page().runner.status().toStdString());
    fmt::print("{}\n", lap(timer) / 1000);
}

void measurePanning(EditorWindow& window) {
    window.page().workspace.flow.clear();
    window.page().workspace.flow.edit("build", [](FlowEdit& edit) {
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
    waitUntil([&] { return !window.page().previewer.isBusy(); });
    Canvas& canvas = *window.page().workArea().canvas;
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
        throw Error("Usage: editor_benchmark FOLDER, or editor_benchmark --run FLOW");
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
    window.page().workspace.flow.setTrusted(true);
    waitUntil([&] {
        return window.windowHandle()->isExposed() && window.page().previewer.watched() &&
               !window.page().previewer.isBusy();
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
    LiveRowsBenchmark(window, std::filesystem::absolute(argv[1]), home).measureAll();
    measurePanning(window);
    LatestJob::waitForAll();
} catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
