#include "algorithms/similarity/name_groups.h"
#include "algorithms/similarity/name_matching.h"
#include "algorithms/similarity/name_terms.h"
#include "analysis/diagnosis_words.h"
#include "nodes/enrich/lookup/similar/decisions.h"
#include "nodes/enrich/lookup/similar/similar_lookup.h"
#include "runtime/plan/binder.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <cmath>
#include <random>
#include <set>

namespace rowflow::test {
namespace {

using Texts = std::vector<std::string>;

class NameDice {
public:
    explicit NameDice(unsigned seed, size_t words) : dice_(seed), words_(words) {
        for (std::string& word : words_) {
            for (size_t syllables = 2 + below(2); syllables > 0; --syllables)
                word += {"bdklmnprst"[below(10)], "aeiou"[below(5)]};
        }
    }

    size_t below(size_t count) { return dice_() % count; }

    /// The first words are the commonest.
    Texts names(size_t count) {
        std::set<std::string> names;
        const auto word = [this] { return words_[below(below(words_.size()) + 1)]; };
        while (names.size() < count)
            names.insert(fmt::format("{} {} {}", word(), word(), word()));
        return {names.begin(), names.end()};
    }

    std::string mistyped(std::string name) {
        const size_t at = below(name.size());
        return name.replace(at, 1, below(3), below(2) == 0 ? name[at] : 'x');
    }

    /// Half are mistyped names of the table, a quarter exact ones, and the rest new.
    Texts keysFor(const Texts& table, size_t count) {
        Texts keys = names(count / 4);
        while (keys.size() < count) {
            const std::string& name = table[below(table.size())];
            keys.push_back(keys.size() % 3 == 0 ? name : mistyped(name));
        }
        return keys;
    }

private:
    std::mt19937 dice_;
    Texts words_;
};

struct Bench {
    std::atomic<bool> cancelled = false;
    RunContext run{{}, true, cancelled};
    Workers workers{run, 3};

    NameList namesOf(const Texts& texts) const {
        return {texts.size(),
                [&](uint32_t name, std::vector<std::string_view>& parts) { parts.emplace_back(texts[name]); },
                workers};
    }

    /// For each of these different texts, the spelling of its group.
    std::map<std::string, std::string> spellingsOf(const Texts& texts, float minConfidence) const {
        std::vector<CountedText> counts;
        for (const std::string& text : texts)
            counts.push_back({0, 1, text});
        const RowList groups = NameGroups(namesOf(texts), counts, workers).commonestTexts(minConfidence);
        std::map<std::string, std::string> spellings;
        for (size_t text = 0; text < texts.size(); ++text)
            spellings[texts[text]] = texts[groups[text]];
        return spellings;
    }

    bool areOneGroup(const std::string& a, const std::string& b) const {
        const auto spellings = spellingsOf({a, b, "Globex Corp"}, 0.46F);
        return spellings.at(a) == spellings.at(b);
    }

    bool matches(const std::string& key, const std::string& name) const {
        const NameIndex index(namesOf({name, "Globex Corp"}), workers);
        const NameMatching matching(
            index, namesOf({key}),
            [](uint32_t) {
                return SearchScope{0, 2};
            },
            true, workers);
        const Candidates candidates = matching.candidatesOf(0);
        return !candidates.empty() && candidates.front().confidence > 0.46F;
    }
};

/// Compares a name with every entry.
class AllPairs {
public:
    explicit AllPairs(const NameList& entries) {
        for (size_t entry = 0; entry < entries.size(); ++entry) {
            for (const uint32_t gram : grams_.emplace_back(gramsOf(entries[entry])))
                ++counts_[gram];
        }
        for (const std::vector<uint32_t>& grams : grams_)
            norms_.push_back(std::sqrt(weightOf(grams)));
    }

    std::vector<double> cosinesOf(const Name& name) const {
        const std::vector<uint32_t> own = gramsOf(name);
        const double norm = std::sqrt(weightOf(own));
        std::vector<double> cosines;
        for (const std::vector<uint32_t>& grams : grams_) {
            std::vector<uint32_t> shared;
            std::ranges::set_intersection(own, grams, std::back_inserter(shared));
            cosines.push_back(weightOf(shared) / norm / norms_[cosines.size()]);
        }
        return cosines;
    }

private:
    static std::vector<uint32_t> gramsOf(const Name& name) {
        std::set<uint32_t> grams;
        forEachGram(name, [&](uint32_t gram) { grams.insert(gram); });
        return {grams.begin(), grams.end()};
    }

    double weightOf(const std::vector<uint32_t>& grams) const {
        double sum = 0;
        for (const uint32_t gram : grams) {
            const double count = counts_.contains(gram) ? counts_.at(gram) : 1;
            sum += std::pow(1 + std::log((static_cast<double>(grams_.size()) + 1) / (count + 1)), 2);
        }
        return sum;
    }

    std::vector<std::vector<uint32_t>> grams_;
    std::vector<double> norms_;
    std::map<uint32_t, double> counts_;
};

/// A Lookup "m" from in.csv on t.csv, whose column `id` numbers its names.
class NameFiles : public FlowFolder {
public:
    NameFiles(const Texts& table, const Texts& keys) {
        std::string text = "id,name\n";
        for (size_t id = 0; id < table.size(); ++id)
            text += fmt::format("{},{}\n", id, table[id]);
        write("t.csv", text);
        write("in.csv", fmt::format("name\n{}\n", fmt::join(keys, "\n")));
    }

    static FlowDocument flowWith(const std::string& op, const std::string& settings = "") {
        FlowDocument flow = chainOf(fmt::format(
            R"([{{"type": "readCsv", "path": "in.csv"}},
                {{"id": "m", "type": "lookup", "lookupConnectionId": "t", "fields": ["id"], {}
                  "keys": [{{"expression": "name", "column": "name", "operator": "{}"}}]}},
                {{"type": "writeCsv", "path": "out.csv"}}])",
            settings, op));
        flow.connections.set("t", Json::object({{"type", "file"}, {"path", "t.csv"}}));
        return flow;
    }

    Json detailsOf(const FlowDocument& flow) const { return run(flow).json["nodes"]["m"]["lookup"]; }
    Diagnosis diagnosisOf(const FlowDocument& flow) const {
        return diagnose(flow, "m", builtinRegistry(), environment());
    }
};

}

class SimilarTest : public QObject {
    Q_OBJECT

private slots:
    void aSearchWithinItsBudgetFindsWhatAllPairsDo() {
        const Bench bench;
        for (unsigned seed = 1; seed <= 4; ++seed) {
            NameDice dice(seed, 20 * seed);
            const Texts table = dice.names(60 * seed);
            const NameIndex index(bench.namesOf(table), bench.workers);
            const AllPairs plain(index.entries());
            const NameList keys = bench.namesOf(dice.keysFor(table, 30));
            for (size_t key = 0; key < keys.size(); ++key) {
                SearchScope scope{static_cast<uint32_t>(dice.below(20)),
                                  static_cast<uint32_t>(table.size() - dice.below(20))};
                if (key % 2 == 1)
                    scope.narrow = [](RowList& entries) {
                        std::erase_if(entries, [](uint32_t entry) { return entry % 5 != 0; });
                    };
                const std::vector<double> cosines = plain.cosinesOf(keys[key]);
                std::vector<double> expected;
                for (uint32_t entry = scope.begin; entry < scope.end; ++entry) {
                    if (cosines[entry] > 0 && (!scope.narrow || entry % 5 == 0))
                        expected.push_back(cosines[entry]);
                }
                std::ranges::sort(expected, std::greater());
                index.weighWords(keys[key]);
                const Neighbours found = index.nearest(keys[key], scope);
                QCOMPARE(found.size(), std::min(expected.size(), NameIndex::nearestCount));
                for (size_t place = 0; place < found.size(); ++place) {
                    QVERIFY(std::abs(found[place].cosine - expected[place]) < 0.001);
                    QVERIFY(std::abs(found[place].cosine - cosines[found[place].entry]) < 0.001);
                }
            }
        }
    }

    void aSearchPastItsBudgetStillFindsTheNearestOfATypo() {
        constexpr size_t postingsPerSearch = 40;
        const Bench bench;
        NameDice dice(7, 400);
        const Texts table = dice.names(2500);
        const NameIndex index(bench.namesOf(table), bench.workers, postingsPerSearch);
        const AllPairs plain(index.entries());
        Texts typed(100);
        std::ranges::generate(typed, [&] { return dice.mistyped(table[dice.below(table.size())]); });
        const NameList keys = bench.namesOf(typed);
        size_t agreeing = 0;
        for (size_t key = 0; key < keys.size(); ++key) {
            index.weighWords(keys[key]);
            const Neighbours found = index.nearest(keys[key], {0, static_cast<uint32_t>(table.size())});
            const double best = std::ranges::max(plain.cosinesOf(keys[key]));
            agreeing += !found.empty() && found.front().cosine > best - 0.001 ? 1 : 0;
        }
        QVERIFY2(agreeing >= 96, std::to_string(agreeing).c_str());
    }

    void stepsOfOneTypoDoNotLeadAGroupAway() {
        const Bench bench;
        Texts chain{"kalimano betusira dopenali"};
        for (size_t at = 0; at < chain.front().size(); ++at) {
            if (chain.front()[at] == ' ')
                continue;
            chain.push_back(std::string(chain.back()).replace(at, 1, 1, "wvzcfgh"[at % 7]));
        }
        std::vector<CountedText> counts;
        for (const std::string& text : chain)
            counts.push_back({0, chain.size() - counts.size(), text});
        const RowList groups = NameGroups(bench.namesOf(chain), counts, bench.workers).commonestTexts(0.2F);
        QVERIFY(std::set(groups.begin(), groups.end()).size() < chain.size());
        for (size_t text = 0; text < chain.size(); ++text)
            QVERIFY(text - groups[text] < chain.size() / 2);
    }

    void signsUnitsNegationsPlaceholdersAndAddressesKeepNamesApart() {
        const Bench bench;
        const std::pair<std::string, std::string> pairs[] = {
            {"-100.00", "100.00"},
            {"(100.00)", "100.00"},
            {"Freezer -20 C", "Freezer 20 C"},
            {"Gift card $50", "Gift card €50"},
            {"Age <18", "Age >18"},
            {"Age <18", "Age <=18"},
            {"Discount 10%", "Discount $10"},
            {"Mr David Jones", "Mrs David Jones"},
            {"Levothyroxine 50 mcg tablets", "Levothyroxine 50 mg tablets"},
            {"Rice Basmati 5 kg", "Rice Basmati 5 g"},
            {"Unsalted butter 250g", "Salted butter 250g"},
            {"Non-alcoholic beer", "Alcoholic beer"},
            {"Inactive customer account", "Active customer account"},
            {"Blood group A+", "Blood group A-"},
            {"Rating AA", "Rating AA-"},
            {"unknown", "Unknown Worlds"},
            {"TBD", "Toronto Business Development"},
            {"n/a", "N.A."},
            {"aking@acme.com", "aking2@acme.com"},
            {"john.smith@acme.com", "john.smith@acme.com.au"},
            {"john.smith@acme.com", "smith.john@acme.com"},
            {"https://acme.com/a-b", "https://acme.com/a/b"}};
        for (const auto& [a, b] : pairs)
            QVERIFY2(!bench.areOneGroup(a, b) && !bench.matches(a, b) && !bench.matches(b, a), a.c_str());
    }

    void hyphensAndOtherSpellingsOfSignsDoNot() {
        const Bench bench;
        const std::pair<std::string, std::string> pairs[] = {{"Sony WH-1000", "Sony WH 1000"},
                                                             {"Store - 12", "Store 12"},
                                                             {"Gift card 50 €", "Gift card €50"},
                                                             {"Rice Basmati 5kg", "Rice Basmati 5 kilos"},
                                                             {"Mr David Jones", "David Jones"},
                                                             {"Non-alcoholic beer", "Nonalcoholic beer"},
                                                             {"John.Smith@Acme.com ", "john.smith@acme.com"}};
        for (const auto& [a, b] : pairs)
            QVERIFY2(bench.areOneGroup(a, b) && bench.matches(a, b), a.c_str());
    }

    void theOrderOfTheTextsChangesNoGroupOrSpelling() {
        const Bench bench;
        NameDice dice(11, 40);
        Texts texts = dice.keysFor(dice.names(150), 600);
        std::ranges::sort(texts);
        texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
        const auto spellings = bench.spellingsOf(texts, 0.85F);
        std::ranges::reverse(texts);
        QVERIFY(bench.spellingsOf(texts, 0.85F) == spellings);
    }

    void neitherOrderNorThreadsChangeAnAnswer() {
        NameDice dice(3, 150);
        Texts table = dice.names(2200);
        Texts keys = dice.keysFor(table, 2200);
        std::vector<std::multiset<QByteArray>> results;
        for (const unsigned threads : {1, 5}) {
            const NameFiles files(table, keys);
            FlowDocument flow =
                NameFiles::flowWith("similar", R"("confidenceColumn": "c", "oneToOne": true,)");
            flow.findNode("m")->config.set("fields", Json::parse(R"([{"column": "name", "as": "found"}])"));
            QVERIFY(files.run(flow, {.tuning = {threads, 1000 / threads}}).succeeded());
            const QByteArrayList lines = QByteArray::fromStdString(files.read("out.csv")).split('\n');
            results.emplace_back(lines.begin(), lines.end());
            std::ranges::reverse(table);
            std::ranges::reverse(keys);
        }
        QVERIFY(results[0].size() > keys.size());
        QVERIFY(results[0] == results[1]);
    }

    void theHistogramGivesTheMatchesAtEachLeastConfidence() {
        NameDice dice(5, 12);
        const Texts table = dice.names(150);
        const NameFiles files(table, dice.keysFor(table, 300));
        for (const std::string more : {"", R"("oneToOne": true,)"}) {
            const Json counts =
                files.detailsOf(NameFiles::flowWith("similar", more))[similar_details::histogram];
            QCOMPARE(counts.items().size(), 101U);
            std::set<int64_t> seen;
            for (const size_t least : {10, 29, 57, 90, 100}) {
                int64_t expected = 0;
                for (size_t bin = least; bin <= 100; ++bin)
                    expected += counts.items()[bin].toInt();
                const std::string settings = fmt::format(R"({} "minConfidence": {}e-2,)", more, least);
                QCOMPARE(files.detailsOf(NameFiles::flowWith("similar", settings))["matched"].toInt(),
                         expected);
                seen.insert(expected);
            }
            QVERIFY(seen.size() > 2);
        }
    }

    void theDiagnosisForecastsWhatARunGives() {
        NameDice dice(9, 25);
        const Texts table = dice.names(200);
        const NameFiles files(table, dice.keysFor(table, 200));
        FlowDocument flow = NameFiles::flowWith("=");
        const Diagnosis before = files.diagnosisOf(flow);
        const auto cause = std::ranges::find(before.causes, Cause::Similar, &CauseCount::cause);
        QVERIFY(cause != before.causes.end() && cause->fix && cause->rows > 30);
        QVERIFY(std::ranges::count(table, cause->examples.front().match.front().value_or("")) == 1);
        const Fix fix = cause->fix.value_or(Fix());
        flow.findNode("m")->config.set("keys", fix.keys);
        const Json details = files.detailsOf(flow);
        QCOMPARE(details["matched"].toInt(), static_cast<int64_t>(fix.forecast.matched));
        QCOMPARE(fix.forecast.recovered, fix.forecast.matched - before.today.matched);

        const Diagnosis after = files.diagnosisOf(flow);
        QCOMPARE(after.today.matched, fix.forecast.matched);
        QCOMPARE(after.causes.front().cause, Cause::Similar);
        QCOMPARE(static_cast<int64_t>(after.causes.front().rows),
                 details[similar_details::rowsInDoubt].toInt());
        QCOMPARE(after.causes.front().rows + after.causes.back().rows, after.today.missed);
    }

    void aDecisionIsAddedOrReplacedAndReadBackAsItWas() {
        const FlowFolder folder;
        const std::string path = folder.path("decided.csv");
        QVERIFY(readDecisions(path).empty());
        const Texts texts{"007", "1.10", "NULL", "N/A", " a, \"b\"; c\n", "Total", "=1+1", "\\N", "key"};
        for (const std::string& text : texts) {
            recordDecision(path, {text, text, false});
            recordDecision(path, {text, text, true});
        }
        const Decisions decisions = readDecisions(path);
        QCOMPARE(decisions.size(), texts.size());
        for (const std::string& text : texts) {
            QVERIFY2(decisions.contains(text), text.c_str());
            QCOMPARE(decisions.at(text).size(), 1U);
            QVERIFY(decisions.at(text).front().candidate == text && decisions.at(text).front().isMatch);
        }

        folder.write("decided.csv", "\xEF\xBB\xBFnote;match;key;candidate\nasked Ann;true;a;b\n;;c;d\n");
        recordDecision(path, {"a", "b", false});
        QCOMPARE(folder.read("decided.csv"),
                 "\xEF\xBB\xBFnote;match;key;candidate\n;;c;d\nasked Ann;false;a;b\n");

        folder.write("decided.csv", "key,candidate,match\nM\xFCller,Muller,false\n");
        try {
            readDecisions(path);
            QFAIL("windows-1252 was read");
        } catch (const RunError& error) {
            QVERIFY(QByteArray(error.what()).contains("Save the file as UTF-8"));
        }
    }

    void theFingerprintFollowsTheDecisions() {
        const NameFiles files({"Jon Smith"}, {"Jan Smith"});
        const auto fingerprint = [&] {
            const Plan plan = bindFlow(NameFiles::flowWith("similar", R"("decisions": "decided.csv",)"),
                                       builtinRegistry(), files.environment());
            return plan.nodes[plan.findNode("m").value_or(0)].fingerprint;
        };
        const std::optional<Fingerprint> withoutFile = fingerprint();
        QVERIFY(withoutFile && withoutFile == fingerprint());
        recordDecision(files.path("decided.csv"), {"Jan Smith", "Jon Smith", true});
        QVERIFY(fingerprint() && fingerprint() != withoutFile);
    }
};

ROWFLOW_SUITE(SimilarTest)

}

#include "similar_test.moc"
