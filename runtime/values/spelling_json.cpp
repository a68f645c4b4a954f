#include "runtime/values/spelling_json.h"

namespace rowflow {

Json spellingJson(const Spelling& spelling) {
    return Json::object({{"decimalMark", static_cast<int>(spelling.decimalMark)},
                         {"grouped", spelling.grouped},
                         {"dateOrder", static_cast<int>(spelling.dateOrder)},
                         {"dateFormat", spelling.dateFormat},
                         {"units", spelling.units},
                         {"plusIsSign", spelling.plusIsSign},
                         {"shortYears", spelling.shortYears},
                         {"hasOffsets", spelling.hasOffsets},
                         {"americanZones", spelling.americanZones},
                         {"textCells", static_cast<int>(spelling.textCells)},
                         {"hasGivenNulls", spelling.hasGivenNulls}});
}

Spelling spellingFrom(const Json& json) {
    return {static_cast<char>(json["decimalMark"].toInt()),
            json["grouped"].isTrue(),
            static_cast<DateOrder>(json["dateOrder"].toInt()),
            json["dateFormat"].text(),
            json["units"].text(),
            json["plusIsSign"].isTrue(),
            json["shortYears"].isTrue(),
            json["hasOffsets"].isTrue(),
            json["americanZones"].isTrue(),
            static_cast<TextCells>(json["textCells"].toInt()),
            json["hasGivenNulls"].isTrue()};
}

}
