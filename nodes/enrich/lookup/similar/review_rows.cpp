#include "nodes/enrich/lookup/similar/review_rows.h"

#include "runtime/text/names.h"

namespace rowflow {

Schema reviewSchema(const Schema& fetched) {
    Schema schema{{"key"}, {"candidate"}, {"confidence", {Type::Float}}, {"reason"}};
    schema.push_back({"rows", {Type::Int}});
    schema.insert(schema.end(), fetched.begin(), fetched.end());
    std::vector<std::string> names;
    std::ranges::transform(schema, std::back_inserter(names), &Field::name);
    makeNamesUnique(names);
    for (size_t column = 0; column < names.size(); ++column)
        schema[column].name = names[column];
    return schema;
}

std::vector<DoubtfulKey> doubtfulKeys(const SimilarTable& table, std::span<const KeyTally::Entry> keys,
                                      std::span<const SimilarChoice> choices, const Workers& workers) {
    std::vector<DoubtfulKey> all;
    for (size_t key = 0; key < keys.size(); ++key) {
        if (choices[key].isInDoubt())
            all.push_back({keys[key], &choices[key]});
    }
    workers.sort(
        all, [](const DoubtfulKey& a, const DoubtfulKey& b) { return a.entry.position < b.entry.position; });
    if (!table.lookup().hasRanges())
        return all;
    std::vector<DoubtfulKey> merged;
    std::map<std::pair<uint64_t, uint32_t>, size_t> places;
    for (const DoubtfulKey& key : all) {
        const auto [place, isNew] = places.try_emplace(
            {table.hashWithoutRanges(key.entry.key), key.choice->candidates.front().entry}, merged.size());
        if (isNew)
            merged.push_back(key);
        else
            merged[place->second].entry.rows += key.entry.rows;
    }
    return merged;
}

Batch reviewRows(const LookupPlan& plan, const SimilarTable& table, std::span<const DoubtfulKey> keys) {
    std::vector<SimilarTable::Pair> pairs;
    for (const DoubtfulKey& key : keys) {
        for (const Candidate& candidate : key.choice->candidates)
            pairs.push_back({key.entry.key, candidate.entry});
    }
    const auto column = [&](Type type) { return makeColumn({type}, pairs.size()); };
    const auto texts = column(Type::Text);
    const auto candidates = column(Type::Text);
    const auto confidences = column(Type::Float);
    const auto reasons = column(Type::Text);
    const auto counts = column(Type::Int);
    for (size_t row = 0; const DoubtfulKey& key : keys) {
        for (const Candidate& candidate : key.choice->candidates) {
            texts->setText(row, table.textOfKey(key.entry.key) + table.groupSuffixOf(key.entry.key));
            candidates->setText(row, table.textOfEntry(candidate.entry));
            confidences->values<double>()[row] = shownConfidence(candidate);
            reasons->setText(row, wordsFor(candidate.doubt));
            counts->values<int64_t>()[row++] = static_cast<int64_t>(key.entry.rows);
        }
    }

    const Answers answers = table.answersFor(pairs);
    std::vector<const char*> cursors(pairs.size());
    for (size_t row = 0; row < pairs.size(); ++row) {
        if (const std::string_view answer = answers->texts()[row]; !answer.empty() && !isError(answer))
            forEachMatch(answer,
                         [&](const char* fields) { cursors[row] = cursors[row] ? cursors[row] : fields; });
    }
    std::vector<ColumnPtr> fields = unpackRows(table.lookup().chooser.fieldTypes(), cursors, answers);
    const size_t fetched = fields.size();
    fields.resize(plan.answerTypes.size(), confidences);
    // A value that does not convert is NULL here, and an error once its row is a match.
    RowErrors unconverted;
    plan.fields.finish(fields, {}, unconverted);
    fields.resize(fetched);
    fields.insert(fields.begin(), {texts, candidates, confidences, reasons, counts});
    return {fields, pairs.size()};
}

}
