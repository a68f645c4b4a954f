#include "app/editor/model/recovery.h"

#include "app/editor/model/flow_files.h"
#include "app/editor/model/wording.h"

#include <QSaveFile>
#include <QUuid>

namespace rowflow {
namespace {

QDir recoveryFolder() {
    QDir folder = userFolder("recovery");
    QFile::setPermissions(folder.path(), QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    return folder;
}

}

Recovery::Recovery(OpenFlow& flow)
    : flow_(flow), file_(recoveryFolder().filePath(QUuid::createUuid().toString(QUuid::Id128) + ".json")),
      lock_(file_ + ".lock") {
    lock_.tryLock();
    writer_.setMaxThreadCount(1);
    timer_.setSingleShot(true);
    timer_.setInterval(1000);
    connect(&timer_, &QTimer::timeout, this, &Recovery::keep);
    connect(&flow, &OpenFlow::changed, this, [this] {
        if (!timer_.isActive())
            timer_.start();
    });
    connect(&flow, &OpenFlow::fileChanged, this, &Recovery::keep);
}

Recovery::~Recovery() {
    writer_.waitForDone();
    QFile::remove(file_);
}

void Recovery::keep() {
    if (!flow_.isModified())
        return writer_.start([file = file_] { QFile::remove(file); });
    Json copy = Json::object({{"title", flow_.title().toStdString()},
                              {"path", flow_.path().toStdString()},
                              {"folder", flow_.folder().string()}});
    writer_.start([name = file_, copy = std::move(copy), document = flow_.snapshot()]() mutable {
        copy.set("flow", Json::parse(formatFlow(*document)));
        QSaveFile file(name);
        if (file.open(QIODevice::WriteOnly) && file.write(copy.pretty().c_str()) > 0)
            file.commit();
    });
}

std::optional<Recovery::Leftover> Recovery::findLeftover() const {
    for (const QFileInfo& file : recoveryFolder().entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
        QLockFile owner(file.filePath() + ".lock");
        owner.setStaleLockTime(0);
        if (file.filePath() == file_ || !owner.tryLock())
            continue;
        try {
            return Leftover{file.filePath(), toQt(loadJsonFile(file.filesystemFilePath())["title"].text())};
        } catch (const Error&) {
            discard({file.filePath()});
        }
    }
    return std::nullopt;
}

void Recovery::restore(const Leftover& leftover) {
    const Json copy = loadJsonFile(leftover.file.toStdString());
    flow_.restore(parseFlow(copy["flow"]), toQt(copy["path"].text()), copy["folder"].text());
    // Only once this editor's own copy is there.
    writer_.waitForDone();
    discard(leftover);
}

void Recovery::discard(const Leftover& leftover) {
    QFile::remove(leftover.file);
}

}
