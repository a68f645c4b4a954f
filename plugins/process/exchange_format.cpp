#include "plugins/process/exchange_format.h"

#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/json.h"
#include "runtime/values/number_text.h"

#include <simdjson.h>

#include <algorithm>

namespace rowflow {
namespace {

namespace ondemand = simdjson::ondemand;

void appendCells(std::string& line, const Column& text) {
    line += '[';
    for (size_t row = 0; row < text.size(); ++row) {
        if (row > 0)
            line += ',';
        if (text.isNull(row))
            line += "null";
        else
            appendJsonString(line, text.texts()[row]);
    }
    line += ']';
}

class AnswerReader {
public:
    AnswerReader(const std::vector<ProgramOutput>& outputs, std::optional<size_t> requestRows,
                 const References& references)
        : outputs_(outputs), requestRows_(requestRows), references_(references) {
        answer_.outputs.resize(outputs.size());
    }

    ProgramAnswer read(ondemand::object object) {
        for (ondemand::field field : object) {
            const std::string_view key = field.unescaped_key();
            if (key == "outputs") {
                for (ondemand::field port : field.value().get_object()) {
                    const std::string_view name = port.unescaped_key();
                    readOutput(name, port.value());
                }
            } else if (key == "errors" && requestRows_) {
                for (ondemand::object error : field.value().get_array()) {
                    const uint32_t row = rowIn(error["row"]);
                    answer_.errors.add(row, std::string(error["message"].get_string().value()));
                }
            } else if (key == "done" && !requestRows_) {
                answer_.done = field.value().get_bool();
            } else {
                throw Error("{} has no place in it", inQuotes(key));
            }
        }
        // The program's own word on a row comes before a complaint about what it gave for it.
        answer_.errors.addWithContext(cellErrors_, {});
        return std::move(answer_);
    }

private:
    uint32_t rowIn(ondemand::value number) const {
        const uint64_t row = number.get_uint64();
        if (row >= requestRows_.value_or(0))
            throw Error("it names row {} of {}, which count from 0", row, requestRows_.value_or(0));
        return static_cast<uint32_t>(row);
    }

    void readOutput(std::string_view name, ondemand::object object) {
        const auto output = std::ranges::find(outputs_, name, &ProgramOutput::port);
        if (output == outputs_.end())
            throw Error("the manifest declares no output {}", inQuotes(name));
        ProgramAnswer::Rows& rows = answer_.outputs[output - outputs_.begin()];
        if (!rows.origins.empty() || !rows.texts.empty())
            throw Error("it has the output {} twice", inQuotes(name));
        RowErrors errors;
        bool hasOrigins = false;
        for (ondemand::field field : object) {
            const std::string_view key = field.unescaped_key();
            if (key != "columns" && (key != "rows" || !requestRows_))
                throw Error("{} has no place in the output {}", inQuotes(key), inQuotes(name));
            hasOrigins = hasOrigins || key == "rows";
            for (ondemand::value item : field.value().get_array()) {
                if (key == "rows")
                    rows.origins.push_back(rowIn(item));
                else
                    rows.texts.push_back(readCells(item, errors));
            }
        }
        if (rows.texts.size() != output->columns.size())
            throw Error("the output {} has {} columns, and the manifest declares {}", inQuotes(name),
                        rows.texts.size(), output->columns.size());
        if (!hasOrigins)
            rows.origins = allRows(requestRows_ ? *requestRows_ : rows.texts.front()->size());
        if (!std::ranges::is_sorted(rows.origins))
            throw Error("the rows of the output {} are out of order", inQuotes(name));
        for (const Field& column : output->columns) {
            ColumnPtr& text = rows.texts[rows.values.size()];
            if (text->size() != rows.origins.size())
                throw Error("the column {} has {} cells for {} rows", inQuotes(column.name), text->size(),
                            rows.origins.size());
            const ColumnPtr values = convertCells(text, column, errors);
            rows.values.push_back(values->type() == column.type ? values : relabel(*values, column.type));
        }
        cellErrors_.addFromTaken(errors, rows.origins);
    }

    /// Cells that do not fit lose their secrets first, which would not be recognised in a message that cuts
    /// them short.
    ColumnPtr convertCells(ColumnPtr& text, const Field& column, RowErrors& errors) const {
        RowErrors misfits = RowErrors::withoutMessages();
        ColumnPtr values = convert(text, column.type.type, misfits, column.name);
        if (misfits.empty())
            return values;
        const auto shown = makeColumn({Type::Text}, text->size());
        for (size_t row = 0; row < text->size(); ++row) {
            const std::string cell(text->texts()[row]);
            if (text->isNull(row))
                shown->setNull(row);
            else
                shown->setText(row, misfits.has(row) ? references_.redact(cell) : cell);
        }
        text = shown;
        convert(text, column.type.type, errors, column.name);
        // In case blotting has made one fit.
        for (const uint32_t row : misfits.rows())
            errors.add(row, fmt::format("the value for the column {} does not fit its type.",
                                        inQuotes(column.name)));
        return values;
    }

    static ColumnPtr readCells(ondemand::array cells, RowErrors& errors) {
        auto column = makeColumn({Type::Text}, cells.count_elements());
        size_t row = 0;
        for (ondemand::value cell : cells) {
            std::string_view text;
            const ondemand::json_type type = cell.type();
            if (type != ondemand::json_type::string) {
                text = trimAscii(cell.raw_json_token());
                if (text != "null" && text != "true" && text != "false" && !isJsonNumber(text))
                    throw Error("a cell must be a string, a number, true, false or null");
            } else if (cell.get_string().get(text) != simdjson::SUCCESS) {
                errors.add(row, "the plugin gave a text that is not valid Unicode.");
            }
            if (type == ondemand::json_type::null)
                column->setNull(row++);
            else
                column->setText(row++, text);
        }
        return column;
    }

    const std::vector<ProgramOutput>& outputs_;
    const std::optional<size_t> requestRows_;
    const References& references_;
    ProgramAnswer answer_;
    RowErrors cellErrors_;
};

}

std::string batchRequest(const Batch& rows) {
    std::string line = fmt::format(R"({{"rows":{},"columns":[)", rows.rows);
    for (const ColumnPtr& column : rows.columns) {
        if (line.back() == ']')
            line += ',';
        appendCells(line, column->type().type == Type::Json ? *column : *asText(column));
    }
    return line += "]}";
}

ProgramAnswer parseAnswer(std::string line, const std::vector<ProgramOutput>& outputs,
                          std::optional<size_t> requestRows, const References& references) {
    const auto refuse = [](std::string_view fault) {
        return RunError("its program gave an answer that breaks the protocol: {}. Correct the plugin.",
                        fault);
    };
    line.reserve(line.size() + simdjson::SIMDJSON_PADDING);
    thread_local ondemand::parser parser;
    try {
        ondemand::document document = parser.iterate(line.data(), line.size(), line.capacity());
        ProgramAnswer answer = AnswerReader(outputs, requestRows, references).read(document.get_object());
        if (document.current_location().error() != simdjson::OUT_OF_BOUNDS)
            throw Error("there is more on its line than one object");
        return answer;
    } catch (const simdjson::simdjson_error& error) {
        throw refuse(fmt::format("it is not JSON of the right shape ({})", error.what()));
    } catch (const Error& error) {
        throw refuse(error.what());
    }
}

}
