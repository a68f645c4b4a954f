#include "runtime/values/time_pattern.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {
namespace {

std::string readStrictly(std::string_view text, std::string_view pattern) {
    const auto time = parseWithPattern(text, pattern);
    if (!time)
        return "refused";
    char spelling[maxSpelledSize];
    return {spelling, time->hasZone   ? writeValue(spelling, Instant{time->micros})
                      : time->hasTime ? writeValue(spelling, Timestamp{time->micros})
                                      : writeValue(spelling, dateOf(time->micros))};
}

}

class TimePatternTest : public QObject {
    Q_OBJECT

private slots:
    void aReadersPatternTakesWhatFits() {
        COMPARE_TEXT(readStrictly("1/2/26", "DD/MM/YY"), "2026-02-01");
        COMPARE_TEXT(readStrictly("20260314", "yyyyMMdd"), "2026-03-14");
        COMPARE_TEXT(readStrictly("MAR  4 2026 1:05pm", "Mon DD YYYY HH:MIam"), "2026-03-04 13:05:00");
        COMPARE_TEXT(readStrictly("14.03.2026 09:30 +0530", "DD.MM.YYYY HH24:MI OF"), "2026-03-14T04:00:00Z");
        COMPARE_TEXT(readStrictly("2026年3月4日", "YYYY年MM月DD日"), "2026-03-04");
        COMPARE_TEXT(readStrictly("2026-Q3", "YYYY-\"Q\"Q"), "2026-07-01");
    }

    void aReadersPatternRefusesNearMisses() {
        for (const char* text :
             {"01/02/2026 10:00", "01/02", "01/02/26", "01-02-2026", "30/02/2026", "1/2/20261", ""})
            COMPARE_TEXT(readStrictly(text, "DD/MM/YYYY"), "refused");
    }

    void whatIsWrittenReadsBack() {
        std::mt19937_64 random(3);
        for (const char* text :
             {"YYYYMMDDHH24MISSUS", "FMDay, FMDDth Month YYYY HH12:MI:SS.US a.m.", "IYYY-IW-ID SSSS.FF6",
              "YYYY DDD HH24 MI SS US", "J SSSS US", "DD RM YYYY SSSS US"}) {
            const TimePattern pattern(text);
            std::string room(pattern.room(), 0);
            for (int round = 0; round < 2000; ++round) {
                const int64_t micros =
                    midnightOf(firstDate) +
                    static_cast<int64_t>(random() % (midnightOf(lastDate) - midnightOf(firstDate)));
                const std::string written(room.data(), pattern.write(room.data(), micros, {}));
                QVERIFY2(parseWithPattern(written, text).value_or(ParsedTime{}).micros == micros,
                         written.c_str());
            }
        }
    }
};

ROWFLOW_SUITE(TimePatternTest)

}

#include "time_pattern_test.moc"
