#include "cli/explain.hpp"

#include <fmt/format.h>

#include <eckart/model_file.hpp>

#include "cli/request.hpp"

namespace eckart::cli {

std::string with_flags(std::string message, const registry::Method& method) {
    for (const registry::OptionSpec& spec : method.options) {
        // Within a sentence, a name such as "solver" may be just the word.
        const bool unmistakable = spec.name.find('_') != std::string_view::npos;
        const std::size_t start = message.find(spec.name);
        if (start != std::string::npos &&
            (unmistakable || message.starts_with(fmt::format("{} ", spec.name)))) {
            message.insert(start + spec.name.size(), fmt::format(" ({})", flag_of(method, spec)));
        }
    }
    return message;
}

void explain_errors(const Table& table, const registry::Method& method,
                    const std::function<void()>& work) {
    try {
        work();
    } catch (const InvalidEntry& fault) {
        throw InvalidInput(
            fmt::format("{}: {}", table.locate(fault.row, fault.column), fault.cause));
    } catch (const FileError&) {
        throw;
    } catch (const InvalidInput& fault) {
        throw InvalidInput(fmt::format("{}: {}", table.source, with_flags(fault.what(), method)));
    } catch (const InvalidOption& fault) {
        throw InvalidOption(with_flags(fault.what(), method));
    }
}

}  // namespace eckart::cli
