#include "expressions/advice/translation.h"
#include "expressions/syntax/lexer.h"
#include "expressions/syntax/parse_fault.h"
#include "expressions/syntax/syntax.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

using Kind = Syntax::Kind;

/// How tightly an operator binds, as in PostgreSQL.
enum Level { None, Or, And, Not, Is, Comparison, Membership, Other, Sum, Product, Power, Zone, Sign, Suffix };

struct Infix {
    std::string_view token;
    Level level;
};

constexpr Infix infixes[] = {{"OR", Or},
                             {"AND", And},
                             {"IS", Is},
                             {"=", Comparison},
                             {"<>", Comparison},
                             {"!=", Comparison},
                             {"<", Comparison},
                             {"<=", Comparison},
                             {">", Comparison},
                             {">=", Comparison},
                             {"NOT", Membership},
                             {"IN", Membership},
                             {"BETWEEN", Membership},
                             {"LIKE", Membership},
                             {"ILIKE", Membership},
                             {"||", Other},
                             {"~", Other},
                             {"~*", Other},
                             {"!~", Other},
                             {"!~*", Other},
                             {"->", Other},
                             {"->>", Other},
                             {"+", Sum},
                             {"-", Sum},
                             {"*", Product},
                             {"/", Product},
                             {"%", Product},
                             {"^", Power},
                             {"AT", Zone},
                             {"::", Suffix},
                             {"[", Suffix},
                             {".", Suffix}};

std::string inCapitals(std::string_view word) {
    std::string capitals(word);
    for (char& c : capitals)
        c = isAsciiLetter(c) ? static_cast<char>(c & ~32) : c;
    return capitals;
}

class Parser {
public:
    explicit Parser(std::string_view text) : text_(text) {
        for (const Token& token : tokenize(text)) {
            if (token.unfinished) {
                refuse(token, token.kind == Token::Kind::Comment ? "This comment is never closed with */."
                                                                 : "This quote is never closed.");
            }
            if (token.kind != Token::Kind::Comment)
                tokens_.push_back(token);
        }
    }

    Syntax parseAll() {
        Syntax syntax = parse();
        if (peek().kind != Token::Kind::End)
            unexpected("an operator");
        return syntax;
    }

private:
    const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
    const Token& advance() { return tokens_[next_++]; }
    bool at(std::string_view text, size_t ahead = 0) const {
        return equalIgnoringAsciiCase(peek(ahead).text, text);
    }

    /// Skips all of the words, or none.
    bool accept(std::initializer_list<std::string_view> words) {
        size_t count = 0;
        for (const std::string_view word : words) {
            if (!at(word, count++))
                return false;
        }
        next_ += count;
        return true;
    }
    bool accept(std::string_view word) { return accept({word}); }

    void expect(std::string_view word) {
        if (!accept(word))
            unexpected(isAsciiLetter(word[0]) ? std::string(word) : inQuotes(word));
    }

    [[noreturn]] void refuse(const Token& token, std::string_view problem) const {
        refuseExpression(text_, token.offset, token.text.size(), problem);
    }

    [[noreturn]] void unexpected(std::string_view wanted) const {
        refuse(peek(), peek().kind == Token::Kind::End
                           ? fmt::format("Expected {}, but the expression ends.", wanted)
                           : fmt::format("Expected {}, but found {}.", wanted, inQuotes(peek().text)));
    }

    void checkDepth(size_t depth) const {
        if (depth > maxExpressionDepth) {
            refuse(peek(),
                   fmt::format("The expression is more than {} levels deep. Split it into several fields.",
                               maxExpressionDepth));
        }
    }

    static Syntax node(Kind kind, std::string_view text, const Token& token) {
        return {kind, std::string(text), {}, token.offset, token.text.size()};
    }

    void append(Syntax& parent, Syntax&& child) const {
        parent.depth = std::max(parent.depth, child.depth + 1);
        checkDepth(parent.depth);
        parent.children.push_back(std::move(child));
    }

    /// Makes `syntax` the first child of a new node, which takes its place.
    void wrap(Syntax& syntax, Kind kind, std::string_view text, const Token& token) const {
        Syntax parent = node(kind, text, token);
        append(parent, std::move(syntax));
        syntax = std::move(parent);
    }

    /// Reads an operand and every operator after it that binds more tightly than `floor`.
    Syntax parse(Level floor = None) {
        checkDepth(++nesting_);
        const size_t begin = peek().offset;
        Syntax syntax = parseOperand();
        setStretch(syntax, begin);
        Level previous = None;
        for (Level level = nextLevel(); level > floor; level = nextLevel()) {
            if (level == Comparison && previous == Comparison)
                refuse(peek(), "Comparisons cannot be chained. Join them with AND, or use BETWEEN.");
            parseInfix(syntax, level);
            setStretch(syntax, begin);
            previous = level;
        }
        --nesting_;
        return syntax;
    }

    void setStretch(Syntax& syntax, size_t begin) const {
        syntax.begin = begin;
        syntax.end = tokens_[next_ - 1].offset + tokens_[next_ - 1].text.size();
    }

    Level nextLevel() const {
        const auto* found =
            std::ranges::find_if(infixes, [&](const Infix& infix) { return at(infix.token); });
        return found == std::end(infixes) ? None : found->level;
    }

    void parseInfix(Syntax& left, Level level) {
        if (level == Membership)
            return parseMembership(left);
        const Token& token = advance();
        if (level == Is)
            return parseIs(left, token);
        if (level == Suffix)
            return parseSuffix(left, token);
        std::string symbol = token.text == "!=" ? "<>" : inCapitals(token.text);
        if (level == Zone) {
            expect("TIME");
            expect("ZONE");
            symbol = "AT TIME ZONE";
        }
        const bool negated = symbol.starts_with('!');
        if (level > And || left.kind != Kind::Operator || left.text != symbol)
            wrap(left, Kind::Operator, symbol.substr(negated ? 1 : 0), token);
        append(left, parse(level));
        if (negated)
            wrap(left, Kind::Operator, "NOT", token);
    }

    void parseIs(Syntax& left, const Token& token) {
        const bool negated = accept("NOT");
        if (accept({"DISTINCT", "FROM"})) {
            wrap(left, Kind::Operator, "IS DISTINCT FROM", token);
            append(left, parse(Is));
        } else if (at("NULL") || at("TRUE") || at("FALSE")) {
            wrap(left, Kind::Operator, "IS " + inCapitals(advance().text), token);
        } else {
            unexpected("NULL, TRUE, FALSE or DISTINCT FROM");
        }
        if (negated)
            wrap(left, Kind::Operator, "NOT", token);
    }

    void parseMembership(Syntax& left) {
        const bool negated = accept("NOT");
        if (nextLevel() != Membership || at("NOT"))
            unexpected("IN, BETWEEN, LIKE or ILIKE");
        const Token& token = advance();
        wrap(left, Kind::Operator, inCapitals(token.text), token);
        if (left.text == "IN") {
            expect("(");
            parseList(left);
            expect(")");
        } else {
            Syntax right = parse(Membership);
            if (left.text != "BETWEEN" && at("ESCAPE")) {
                wrap(right, Kind::Operator, "ESCAPE", advance());
                append(right, parse(Membership));
            }
            append(left, std::move(right));
            if (left.text == "BETWEEN") {
                expect("AND");
                append(left, parse(Membership));
            }
        }
        if (negated)
            wrap(left, Kind::Operator, "NOT", token);
    }

    void parseSuffix(Syntax& left, const Token& token) {
        if (token.text == "::")
            return parseType(left);
        if (token.text == ".") {
            const Token& name = peek();
            return wrap(left, Kind::Member, parseName("the name of a JSON key"), name);
        }
        wrap(left, Kind::Operator, "->", token);
        append(left, parse());
        expect("]");
    }

    std::string parseName(std::string_view wanted) {
        if (peek().kind == Token::Kind::QuotedName)
            return unquote(advance());
        if (peek().kind != Token::Kind::Word)
            unexpected(wanted);
        return std::string(advance().text);
    }

    void parseList(Syntax& parent) {
        do
            append(parent, parse());
        while (accept(","));
    }

    /// Makes `value` a Cast to the type that follows.
    void parseType(Syntax& value) {
        const Token& token = peek();
        wrap(value, Kind::Cast, lowerAscii(parseName("a type")), token);
        if (value.text == "double")
            accept("PRECISION");
        if (value.text == "character" && accept("VARYING"))
            value.text = "varchar";
        if (accept("(")) {
            parseList(value);
            expect(")");
        }
        if (value.text == "time")
            accept({"WITHOUT", "TIME", "ZONE"});
        if (value.text == "timestamp" && !accept({"WITHOUT", "TIME", "ZONE"}) &&
            accept({"WITH", "TIME", "ZONE"}))
            value.text = "timestamptz";
    }

    Syntax parseOperand() {
        const Token& token = peek();
        if (token.kind == Token::Kind::Number)
            return node(Kind::Number, advance().text, token);
        if (token.kind == Token::Kind::String)
            return node(Kind::String, unquote(advance()), token);
        if (at("NOT") || at("-") || at("+"))
            return parsePrefixed(advance());
        if (accept("(")) {
            Syntax inner = parse();
            expect(")");
            return inner;
        }
        if (at("AND") || at("OR") || at("WHEN") || at("THEN") || at("ELSE"))
            unexpected("a value");
        return token.kind == Token::Kind::Word ? parseWord(token)
                                               : node(Kind::Column, parseName("a value"), token);
    }

    Syntax parsePrefixed(const Token& token) {
        Syntax operand = parse(token.kind == Token::Kind::Word ? Not : Sign);
        // The smallest int has no positive counterpart to negate.
        if (token.text == "-" && operand.kind == Kind::Number && !operand.text.starts_with('-'))
            operand.text.insert(0, 1, '-');
        else
            wrap(operand, Kind::Operator, inCapitals(token.text), token);
        return operand;
    }

    Syntax parseWord(const Token& token) {
        if (accept("NULL"))
            return node(Kind::Null, {}, token);
        if (accept("TRUE") || accept("FALSE"))
            return node(Kind::Bool, lowerAscii(token.text), token);
        if (accept("CASE"))
            return parseCase(token);
        if (accept({"ARRAY", "["}))
            return parseArray(token);
        if (at("(", 1))
            return parseCall(advance());
        if (accept("CURRENT_DATE") || accept("CURRENT_TIMESTAMP"))
            return node(Kind::Call, inCapitals(token.text), token);
        if (peek(1).kind == Token::Kind::String || (at("TIMESTAMP") && (at("WITH", 1) || at("WITHOUT", 1))))
            return parseTypedLiteral();
        return node(Kind::Column, advance().text, token);
    }

    Syntax parseArray(const Token& token) {
        Syntax array = node(Kind::Call, "JSON_ARRAY", token);
        if (!at("]"))
            parseList(array);
        expect("]");
        return array;
    }

    Syntax parseTypedLiteral() {
        Syntax literal{Kind::Null};
        parseType(literal);
        if (peek().kind != Token::Kind::String)
            unexpected("a value in single quotes");
        literal.kind = Kind::TypedLiteral;
        literal.children[0] = parseOperand();
        for (const char* unit : {"year", "month", "week", "day", "hour", "minute", "second"}) {
            if (literal.text == "interval" && accept(unit))
                literal.children[0].text.append(" ").append(unit);
        }
        return literal;
    }

    Syntax parseCase(const Token& token) {
        Syntax choice = node(at("WHEN") ? Kind::Case : Kind::CaseOf, "CASE", token);
        if (choice.kind == Kind::CaseOf)
            append(choice, parse());
        do {
            expect("WHEN");
            append(choice, parse());
            expect("THEN");
            append(choice, parse());
        } while (at("WHEN"));
        append(choice, accept("ELSE") ? parse() : node(Kind::Null, {}, token));
        expect("END");
        return choice;
    }

    Syntax parseCall(const Token& name) {
        Syntax call = node(Kind::Call, inCapitals(name.text), name);
        expect("(");
        if (call.text == "CAST" || call.text == "TRY_CAST")
            parseCast(call, name);
        else if (call.text == "TRIM")
            parseTrim(call);
        else if (call.text == "EXTRACT")
            parseExtract(call);
        else if (call.text == "POSITION")
            parsePosition(call);
        else if (at("*"))
            append(call, node(Kind::Star, "*", advance()));
        else if (!at(")"))
            parseArguments(call, name);
        if (at("ORDER") && at("BY", 1))
            addClause(call, parseOrder("ORDER BY"));
        parseNullTreatment(call);
        expect(")");
        parseClauses(call);
        return call;
    }

    void addClause(Syntax& call, Syntax&& clause) const {
        call.depth = std::max(call.depth, clause.depth + 1);
        checkDepth(call.depth);
        call.clauses.push_back(std::move(clause));
    }

    void parseNullTreatment(Syntax& call) {
        if (const Token& token = peek(); accept({"IGNORE", "NULLS"}))
            addClause(call, node(Kind::Clause, "IGNORE NULLS", token));
        else
            accept({"RESPECT", "NULLS"});
    }

    void parseClauses(Syntax& call) {
        if (accept({"WITHIN", "GROUP"})) {
            expect("(");
            addClause(call, parseOrder("WITHIN GROUP"));
            expect(")");
        }
        if (const Token& token = peek(); accept({"FILTER", "("})) {
            Syntax filter = node(Kind::Clause, "FILTER", token);
            expect("WHERE");
            append(filter, parse());
            expect(")");
            addClause(call, std::move(filter));
        }
        // Otherwise it belongs to the call around this one, as in LAG(TRIM(x) IGNORE NULLS).
        if (at("OVER", 2) || call.text == "LAG" || call.text == "LEAD" || call.text.ends_with("_VALUE"))
            parseNullTreatment(call);
        if (at("OVER"))
            addClause(call, parseWindow(advance()));
    }

    Syntax parseOrder(std::string_view keywords) {
        Syntax order = node(Kind::Clause, keywords, peek());
        expect("ORDER");
        expect("BY");
        do {
            const Token& start = peek();
            Syntax term = parse();
            std::string direction = !accept("ASC") && accept("DESC") ? "DESC" : "ASC";
            if (!accept({"NULLS", "LAST"}) && accept({"NULLS", "FIRST"}))
                direction += " NULLS FIRST";
            wrap(term, Kind::Clause, direction, start);
            append(order, std::move(term));
        } while (accept(","));
        return order;
    }

    Syntax parseWindow(const Token& token) {
        Syntax window = node(Kind::Clause, "OVER", token);
        expect("(");
        if (const Token& start = peek(); accept("PARTITION")) {
            Syntax partition = node(Kind::Clause, "PARTITION BY", start);
            expect("BY");
            parseList(partition);
            append(window, std::move(partition));
        }
        if (at("ORDER"))
            append(window, parseOrder("ORDER BY"));
        if (at("ROWS") || at("RANGE"))
            append(window, parseFrame(advance()));
        if (at("GROUPS") || at("EXCLUDE"))
            refuse(peek(),
                   "A frame is ROWS or RANGE, with no GROUPS or EXCLUDE. For groups, take a RANGE over "
                   "a DENSE_RANK from an earlier field.");
        if (!accept(")"))
            unexpected(window.children.empty() ? "PARTITION BY, ORDER BY, ROWS, RANGE or \")\"" : "\")\"");
        return window;
    }

    Syntax parseFrame(const Token& token) {
        Syntax frame = node(Kind::Clause, inCapitals(token.text), token);
        const bool hasBoth = accept("BETWEEN");
        append(frame, parseBound());
        if (hasBoth)
            expect("AND");
        append(frame, hasBoth ? parseBound() : node(Kind::Clause, "CURRENT ROW", token));
        return frame;
    }

    Syntax parseBound() {
        Syntax bound = node(Kind::Clause, "CURRENT ROW", peek());
        if (accept({"CURRENT", "ROW"}))
            return bound;
        if (!accept("UNBOUNDED"))
            append(bound, parse(And));
        if (!at("PRECEDING") && !at("FOLLOWING"))
            unexpected("PRECEDING or FOLLOWING");
        bound.text = inCapitals(advance().text);
        return bound;
    }

    void parseArguments(Syntax& call, const Token& name) {
        call.distinct = accept("DISTINCT");
        parseList(call);
        if (call.text == "SUBSTRING" && call.children.size() == 1 && (at("FROM") || at("FOR"))) {
            append(call, accept("FROM") ? parse() : node(Kind::Number, "1", name));
            if (accept("FOR"))
                append(call, parse());
            else if (call.children[1].kind == Kind::String)
                call.text = "REGEXP_EXTRACT";
        }
        if (call.text == "NORMALIZE" && call.children.size() == 2) {
            Syntax& form = call.children[1];
            const std::string word = inCapitals(form.text);
            if (form.kind == Kind::Column &&
                (word == "NFC" || word == "NFD" || word == "NFKC" || word == "NFKD"))
                form.kind = Kind::String;
        }
    }

    void parseCast(Syntax& call, const Token& name) {
        const bool tries = call.text == "TRY_CAST";
        call = parse();
        expect("AS");
        parseType(call);
        if (tries)
            wrap(call, Kind::Call, "TRY", name);
    }

    void parseTrim(Syntax& call) {
        if (!at(")", 1) && !at(",", 1))
            call.text = accept("LEADING") ? "LTRIM" : accept("TRAILING") ? "RTRIM" : (accept("BOTH"), "TRIM");
        if (!at(")", 1))
            accept("FROM");
        parseList(call);
        if (call.children.size() == 1 && accept("FROM"))
            parseSubjectLast(call);
    }

    void parseExtract(Syntax& call) {
        const Token& field = peek();
        append(call, field.kind == Token::Kind::String
                         ? parseOperand()
                         : node(Kind::String, parseName("a field such as YEAR"), field));
        expect("FROM");
        append(call, parse());
    }

    void parsePosition(Syntax& call) {
        append(call, parse(Membership));
        expect("IN");
        parseSubjectLast(call);
    }

    /// Reads the argument that SQL writes last but the function takes first.
    void parseSubjectLast(Syntax& call) {
        append(call, parse());
        std::swap(call.children[0], call.children[1]);
    }

    std::string_view text_;
    std::vector<Token> tokens_;
    size_t next_ = 0;
    size_t nesting_ = 0;
};

}

Syntax parseExpression(std::string_view text) {
    if (const auto fault = firstInvalidUtf8(text))
        refuseExpression(text, *fault, 1, "The expression is not valid UTF-8.");
    try {
        return Parser(text).parseAll();
    } catch (const ExpressionError& error) {
        refuseExpression(text, error.offset, error.size,
                         {error.message().fault(), Message::Code::Other, translateExpression(text).advice()});
    }
}

std::optional<size_t> parseFaultIn(std::string_view text) {
    try {
        Parser(text).parseAll();
        return std::nullopt;
    } catch (const ExpressionError& error) {
        return error.offset;
    }
}

void refuseExpression(std::string_view expression, size_t offset, size_t size, const Message& problem) {
    const std::string_view before = expression.substr(0, offset);
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    const auto position = 1 + std::ranges::count_if(line, [](char c) { return (c & 0xC0) != 0x80; });
    const std::string where =
        line.size() == before.size()
            ? fmt::format("position {}", position)
            : fmt::format("line {}, position {}", std::ranges::count(before, '\n') + 1, position);
    throw ExpressionError(problem, {offset, size, fmt::format("{} of {}", where, inQuotes(expression))});
}

}
