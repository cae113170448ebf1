// The commands that only describe.

#include <array>
#include <fstream>

#include "cli/input.hpp"
#include "cli/terminal.hpp"
#include "io/model_file.hpp"
#include "report/json.hpp"
#include "report/summary.hpp"

namespace eckart::cli {
namespace {

/// A safetensors file starts with the 64-bit length of the JSON object that follows.
bool is_model_file(const std::filesystem::path& path) {
    std::array<char, 9> start = {};
    if (std::filesystem::is_regular_file(path)) {
        std::ifstream(path, std::ios::binary).read(start.data(), start.size());
    }
    return path.extension() == ".safetensors" ||
           std::string_view(start.data(), start.size()).ends_with({"\0\0\0\0{", 5});
}

}  // namespace

void run_inspect(const Request& request, const Context& context) {
    if (request.inputs.size() == 1 && is_model_file(request.inputs.front())) {
        const registry::Model model = load_model(request.inputs.front());
        print(request.json ? report::model_json(model)
                           : report::describe_model(model) + '\n' +
                                 report::describe_findings(model, std::nullopt));
        return;
    }
    const Table table = read_input(request, request.reading, 0, context);
    print_warnings(table.warnings);
    print(request.json ? report::table_json(table) : report::describe_columns(table));
}

void run_methods(const Request& request, const Context& /*context*/) {
    print(request.json ? report::methods_json() : report::describe_methods());
}

}  // namespace eckart::cli
