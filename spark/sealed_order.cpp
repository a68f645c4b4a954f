#include "spark/sealed_order.h"

#include "spark/travelling_rows.h"

#include <QFile>
#include <QRandomGenerator>

#include <algorithm>

namespace rowflow::spark {

std::string sealOrder(const Json& order, const std::string& folder) {
    std::string text = order.compact();
    std::vector<quint32> random(text.size() / sizeof(quint32) + 1);
    QRandomGenerator::system()->fillRange(random.data(), std::ssize(random));
    const QByteArray pad(reinterpret_cast<const char*>(random.data()), std::ssize(text));
    std::ranges::transform(text, pad, text.begin(), std::bit_xor());
    RowFile file(folder);
    file.append(text);
    return Json::object({{"path", file.close().path}, {"pad", pad.toBase64().toStdString()}}).compact();
}

Json openOrder(std::string_view ticket) {
    const Json halves = Json::parse(ticket);
    const QByteArray pad = QByteArray::fromBase64(QByteArray::fromStdString(halves["pad"].text()));
    QFile file(QFile::decodeName(halves["path"].text().c_str()));
    std::string text = file.open(QIODevice::ReadOnly) ? file.readAll().toStdString() : "";
    if (std::ssize(text) != pad.size())
        throw RunError("cannot read {}. Check that every machine shares the folder in --spark-dir.",
                       halves["path"].text());
    std::ranges::transform(text, pad, text.begin(), std::bit_xor());
    return Json::parse(text);
}

}
