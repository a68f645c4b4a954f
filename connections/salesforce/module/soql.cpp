#include "connections/salesforce/module/soql.h"

#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <QRegularExpression>

namespace rowflow {
namespace {

/// A word with its dots, a string, or one sign, as it stands in the query.
struct Word {
    std::string_view text;
    /// How many brackets are open around it.
    int depth;

    bool is(std::string_view other) const { return equalIgnoringAsciiCase(text, other); }
    bool isOneOf(std::initializer_list<std::string_view> others) const {
        return std::ranges::any_of(others, [this](std::string_view other) { return is(other); });
    }
};

using Words = std::span<const Word>;

std::vector<Word> wordsOf(std::string_view soql) {
    static const QRegularExpression pattern(R"('(?:[^'\\]++|\\.)*+'|[\w.:]+|\S)");
    std::vector<Word> words;
    int depth = 0;
    // As Latin-1, so that positions count bytes.
    for (const QRegularExpressionMatch& found :
         pattern.globalMatch(QString::fromLatin1(soql.data(), std::ssize(soql)))) {
        const std::string_view text = soql.substr(found.capturedStart(), found.capturedLength());
        depth -= text == ")" ? 1 : 0;
        words.push_back({text, depth});
        depth += text == "(" ? 1 : 0;
    }
    return words;
}

size_t positionOf(Words words, std::string_view keyword, int depth) {
    return std::ranges::find_if(words,
                                [&](const Word& word) { return word.depth == depth && word.is(keyword); }) -
           words.begin();
}

template <class T>
std::string spelled(const T& value) {
    std::array<char, maxSpelledSize> room{};
    return {room.data(), writeValue(room.data(), value)};
}

std::string quoted(std::string_view text) {
    constexpr std::string_view special = "'\"\\\n\r\t\b\f";
    constexpr std::string_view letters = "'\"\\nrtbf";
    std::string literal = "'";
    for (const char c : text) {
        if (const size_t place = special.find(c); place != std::string_view::npos)
            literal.append(1, '\\').append(1, letters[place]);
        else
            literal += c;
    }
    return literal + '\'';
}

/// The object after a FROM, and the alias that may follow it.
class Scope {
public:
    Scope(const Org& org, const std::string& object, Words following)
        : org_(&org), object_(org.describe(object)) {
        if (!following.empty())
            alias_ = following[following.size() > 1 && following.front().is("AS") ? 1 : 0].text;
    }

    const ObjectDescription& object() const { return *object_; }

    ObjectField field(std::string_view path) const {
        const std::string_view first = path.substr(0, path.find('.'));
        if (first != path &&
            (equalIgnoringAsciiCase(first, alias_) || equalIgnoringAsciiCase(first, object_->name)))
            path.remove_prefix(first.size() + 1);
        return org_->field(*object_, path);
    }

private:
    const Org* org_;
    std::shared_ptr<const ObjectDescription> object_;
    std::string_view alias_;
};

/// Reads what follows the FROM at `from`. In a subquery that may be a child of `outer`.
Scope scopeAt(const Org& org, Words words, size_t from, const Scope* outer = nullptr) {
    if (from + 1 >= words.size())
        throw FlowError("SOQL must be like SELECT Id, Name FROM Account.");
    const std::string_view name = words[from + 1].text;
    const ObjectDescription::Child* child =
        outer ? outer->object().findChild(name.substr(name.rfind('.') + 1)) : nullptr;
    return {org, child ? child->object : std::string(name), words.subspan(from + 2)};
}

/// Calls `visit(object, words from its name on, depth)` for a query and each of its subqueries.
template <class Visit>
void visitQueries(const Org& org, Words query, const Scope* outer, const Visit& visit) {
    const int depth = query.empty() ? 0 : query.front().depth;
    const size_t from = positionOf(query, "FROM", depth);
    const Scope scope = scopeAt(org, query, from, outer);
    visit(scope.object(), query.subspan(from + 1), depth);
    for (size_t at = 1; at < query.size(); ++at) {
        if (!query[at].is("SELECT") || !query[at - 1].is("("))
            continue;
        const Words rest = query.subspan(at);
        const Words inner = rest.first(positionOf(rest, ")", query[at - 1].depth));
        visitQueries(org, inner, at < from ? &scope : nullptr, visit);
        at += inner.size();
    }
}

/// Where the clauses that follow a WHERE begin. `words` start with the object's name.
size_t endOfCondition(Words words, int depth) {
    size_t at = 1;
    for (; at < words.size(); ++at) {
        const bool isBeforeBy = at + 1 < words.size() && words[at + 1].is("BY");
        if (words[at].depth == depth &&
            (isBeforeBy || words[at].isOneOf({"WITH", "LIMIT", "OFFSET", "FOR", "UPDATE"})))
            break;
    }
    return at;
}

/// The type that the `?` after `before` must have, where the query shows it.
std::optional<Type> typeWanted(Words before, const Scope& scope) {
    size_t end = before.size();
    // Back over the rest of a list, and the operator.
    while (
        end > 0 &&
        (!isAsciiLetter(before[end - 1].text[0]) ||
         before[end - 1].isOneOf({"IN", "NOT", "LIKE", "INCLUDES", "EXCLUDES", "null", "true", "false"})) &&
        !before[end - 1].is(")"))
        --end;
    if (end == 0)
        return std::nullopt;
    const Word& subject = before[end - 1];
    if (subject.isOneOf({"LIMIT", "OFFSET"}))
        return Type::Int;
    try {
        return subject.is(")") ? std::nullopt : std::optional(scope.field(subject.text).type.type);
    } catch (const FlowError&) {
        return std::nullopt;
    }
}

std::string parameterLiteral(const Json& value, std::optional<Type> wanted) {
    if (value.isNull())
        return "null";
    const Type type = wanted.value_or(value.isString()   ? Type::Text
                                      : value.isNumber() ? Type::Decimal
                                                         : Type::Bool);
    if (std::optional<std::string> literal = soqlLiteral(value.text(), type))
        return std::move(*literal);
    throw FlowError("the parameter {} is not a valid {}, which its place needs.{}", inQuotes(value.text()),
                    typeName(type), type == Type::Instant ? " Write it like 2026-03-14T09:30:00Z." : "");
}

/// Collects the columns of the items between SELECT and FROM.
class SelectList {
public:
    SelectList(Scope scope, bool isGrouped) : scope_(std::move(scope)), isGrouped_(isGrouped) {}

    std::vector<SoqlColumn> columns;

    void add(Words item) {
        if (item.empty() || item.front().is("TYPEOF"))
            throw FlowError(
                "each item after SELECT must be a field, a function or a subquery. TYPEOF is not supported.");
        if (item.front().is("("))
            return addSubquery(item);
        if (item.size() == 1 || !item[1].is("("))
            return addNamed(scope_.field(item.front().text), item.subspan(1));
        const size_t close = positionOf(item, ")", 0);
        if (close < 3 || close == item.size())
            throw FlowError("{}() needs a field, as in COUNT(Id).", item.front().text);
        if (item.front().is("FIELDS"))
            return addGroup(item[2]);
        addFunction(item.first(close), item.subspan(close + 1));
    }

private:
    void addNamed(ObjectField field, Words alias) {
        if (!alias.empty())
            field.name = alias.back().text;
        else if (isGrouped_)
            field.name.erase(0, field.name.rfind('.') + 1);
        columns.push_back({std::move(field)});
    }

    void addSubquery(Words item) {
        const size_t name = positionOf(item, "FROM", 1) + 1;
        const std::string_view path = name < item.size() ? item[name].text : "";
        const ObjectDescription::Child* child = scope_.object().findChild(path.substr(path.rfind('.') + 1));
        if (!child)
            throw FlowError("{} has no children called {}. Use the relationship's name, such as Contacts.",
                            scope_.object().name, inQuotes(path));
        columns.push_back({{child->relationship, {Type::Json}}, true});
    }

    void addGroup(const Word& group) {
        for (const ObjectField& field : scope_.object().fields) {
            if (group.is("ALL") || group.is("CUSTOM") == field.isCustom)
                columns.push_back({field});
        }
    }

    /// `call` lacks its closing bracket.
    void addFunction(Words call, Words alias) {
        const Word& function = call.front();
        if (function.isOneOf({"toLabel", "FORMAT", "convertCurrency"}) && call.size() == 3) {
            const ObjectField field = scope_.field(call[2].text);
            return addNamed({field.name, {function.is("convertCurrency") ? Type::Decimal : Type::Text}},
                            alias);
        }
        ColumnType type{function.isOneOf({"SUM", "AVG", "DISTANCE"}) ? Type::Decimal
                        : function.is("DAY_ONLY")                    ? Type::Date
                        : function.is("FORMAT")                      ? Type::Text
                                                                     : Type::Int};
        if (function.isOneOf({"MIN", "MAX"}))
            type = scope_.field(call[2].text).type;
        addNamed({alias.empty() ? fmt::format("expr{}", unnamed_++) : "", type}, alias);
    }

    Scope scope_;
    bool isGrouped_;
    int unnamed_ = 0;
};

}

std::optional<std::string> soqlLiteral(std::string_view text, Type type) {
    if (type == Type::Bool) {
        bool truth = false;
        return parseBool(text, truth) ? std::optional(spelled(truth)) : std::nullopt;
    }
    if (isNumber(type)) {
        Decimal number{};
        if (!parseDecimal(text, {}, number) || (type == Type::Int && !exactInt(number)))
            return std::nullopt;
        return spelled(withoutTrailingZeros(number));
    }
    if (!isTime(type))
        return quoted(text);
    const std::optional<ParsedTime> time = parseTime(text, {});
    if (!time || time->hasZone != (type == Type::Instant))
        return std::nullopt;
    if (type == Type::Instant)
        return spelled(Instant{time->micros});
    const Date date = dateOf(time->micros);
    return midnightOf(date) == time->micros ? std::optional(spelled(date)) : std::nullopt;
}

std::string withParameters(const Org& org, const std::string& soql, const std::string& object,
                           const std::vector<Json>& parameters) {
    const std::vector<Word> words = wordsOf(soql);
    if (const size_t marks = std::ranges::count(words, "?", &Word::text); marks != parameters.size())
        throw FlowError("it has {} ? marks but {} parameters. Give one for each.", marks, parameters.size());
    const Scope outer =
        object.empty() ? scopeAt(org, words, positionOf(words, "FROM", 0)) : Scope(org, object, {});
    // The subqueries that are open, each with the depth of its words.
    std::vector<std::pair<int, Scope>> inner;
    std::string result;
    const char* copied = soql.data();
    auto parameter = parameters.begin();
    for (size_t at = 0; at < words.size(); ++at) {
        const Word& word = words[at];
        if (!inner.empty() && word.depth < inner.back().first)
            inner.pop_back();
        if (word.depth > 0 && word.is("FROM") && parameter != parameters.end())
            inner.emplace_back(word.depth, scopeAt(org, words, at, &outer));
        if (word.is("?")) {
            result.append(std::exchange(copied, word.text.end()), word.text.begin());
            result += parameterLiteral(*parameter++, typeWanted(Words(words).first(at),
                                                                inner.empty() ? outer : inner.back().second));
        }
    }
    return result.append(copied, soql.data() + soql.size());
}

bool readsActivities(const Org& org, const std::string& soql) {
    bool found = false;
    visitQueries(org, wordsOf(soql), nullptr, [&](const ObjectDescription& object, Words, int) {
        found = found || object.name == "Task" || object.name == "Event";
    });
    return found;
}

std::string withoutDeleted(const Org& org, const std::string& soql) {
    // By their places in the query, from the last.
    std::map<size_t, std::string, std::greater<>> additions;
    const auto addAfter = [&](const Word& word, std::string_view text) {
        additions[word.text.data() + word.text.size() - soql.data()] += text;
    };
    visitQueries(org, wordsOf(soql), nullptr, [&](const ObjectDescription& object, Words rest, int depth) {
        if (std::ranges::count(object.fields, "IsDeleted", &ObjectField::name) == 0)
            return;
        const Words clauses = rest.first(endOfCondition(rest, depth));
        const size_t where = positionOf(clauses, "WHERE", depth);
        if (where + 1 >= clauses.size())
            return addAfter(clauses.back(), " WHERE IsDeleted = false");
        // Only where they are needed, since a semi-join must not stand in brackets.
        const bool needsBrackets =
            positionOf(clauses, "OR", depth) < clauses.size() || clauses[where + 1].is("NOT");
        addAfter(clauses[where], needsBrackets ? " IsDeleted = false AND (" : " IsDeleted = false AND");
        addAfter(clauses.back(), needsBrackets ? ")" : "");
    });
    std::string result = soql;
    for (const auto& [place, text] : additions)
        result.insert(place, text);
    return result;
}

std::vector<SoqlColumn> columnsOf(const Org& org, const std::string& soql) {
    const std::vector<Word> all = wordsOf(soql);
    const size_t from = !all.empty() && all.front().is("SELECT") ? positionOf(all, "FROM", 0) : all.size();
    const auto startsGrouping = [](const Word& a, const Word& b) {
        return a.depth == 0 && a.is("GROUP") && b.is("BY");
    };
    SelectList list(scopeAt(org, all, from), std::ranges::adjacent_find(all, startsGrouping) != all.end());
    for (Words rest = Words(all).first(from); !rest.empty();) {
        rest = rest.subspan(1);
        const size_t size = positionOf(rest, ",", 0);
        list.add(rest.first(size));
        rest = rest.subspan(size);
    }
    return std::move(list.columns);
}

}
