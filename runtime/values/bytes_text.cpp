#include "runtime/values/bytes_text.h"

#include <QByteArray>

namespace rowflow {

std::string hexSpelling(std::string_view bytes) {
    return "\\x" + QByteArray::fromRawData(bytes.data(), std::ssize(bytes)).toHex().toStdString();
}

}
