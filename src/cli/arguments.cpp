// The only file that includes CLI11, which is slow to compile.

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/request.hpp"
#include "cli/terminal.hpp"

namespace eckart::cli {
namespace {

constexpr int most_threads = 1024;

/// CLI11 does not wrap long help, but it indents after each line break.
std::string wrapped(std::string text) {
    constexpr std::size_t width = 68;
    for (std::size_t start = 0; text.size() - start > width;) {
        const std::size_t space = text.rfind(' ', start + width);
        if (space == std::string::npos || space < start) {
            break;
        }
        text[space] = '\n';
        start = space + 1;
    }
    return text;
}

template <class V>
CLI::Option* add_optional(CLI::App& command, const std::string& flags, std::optional<V>& target,
                          const std::string& type, const std::string& help) {
    const auto set = [&target](const V& value) { target = value; };
    return command.add_option_function<V>(flags, set, wrapped(help))->type_name(type);
}

/// --name and --no-name.
CLI::Option* add_switch(CLI::App& command, std::string_view name, const std::string& help,
                        const std::function<void(bool)>& set) {
    return command.add_flag_function(
        fmt::format("--{0},!--no-{0}", name), [set](std::int64_t count) { set(count > 0); },
        wrapped(help));
}

void add_input(CLI::App& command, Request& request, const std::string& help) {
    const std::string group = "Input";
    ReadOptions& reading = request.reading;
    command.add_option("FILE", request.inputs, wrapped(help))->required()->type_name("");
    add_switch(command, "header", "Whether the first line of a CSV file names the columns.",
               [&reading](bool on) { reading.header = on; })
        ->group(group);
    CLI::Option* id = add_optional(command, "--id", reading.id, "COLUMN",
                                   "The CSV column that identifies the rows, by name or by number "
                                   "from 1. It is carried to the output and never fitted.");
    id->group(group);
    command
        .add_flag_callback(
            "--no-id", [&reading] { reading.id = ""; }, "Fit the first column like any other.")
        ->excludes(id)
        ->group(group);
    add_optional(command, "--encoding", reading.encoding, "NAME",
                 "The encoding of a CSV file that is not UTF-8, such as cp1252.")
        ->group(group);
    add_optional(command, "--array", reading.array, "NAME", "The array to take from a .npz file.")
        ->group(group);
    add_switch(command, "zero-based", "Whether the indices of a svmlight file count from 0.",
               [&reading](bool on) { reading.zero_based = on; })
        ->group(group);
    command
        .add_option_function<std::string>(
            "--memory", [&request](const std::string& size) { request.memory = size; },
            wrapped("Stream the input from disk within this budget, such as 500M or 2G. Default: "
                    "stream only what would not fit in memory."))
        ->type_name("SIZE")
        ->group(group);
    add_optional(command, "--threads", request.threads, "N",
                 "Default: every core, or OMP_NUM_THREADS. The result is the same.")
        ->check(CLI::Range(1, most_threads).description(""));
}

void add_json(CLI::App& command, Request& request) {
    command.add_flag("--json", request.json, "Print JSON for a program to read.")->group("Output");
}

void add_output(CLI::App& command, Request& request, const std::string& files) {
    add_optional(command, "-o,--output", request.output, "DIR",
                 "Write " + files + " to this folder.")
        ->group("Output");
    command.add_flag("--force", request.force, "Replace earlier results there.")->group("Output");
}

void add_method_option(CLI::App& command, Request& request, const registry::Method& method,
                       const registry::OptionSpec& spec) {
    const auto set = [&request, &spec](const std::string& text) {
        request.options[std::string(spec.name)] = text;
    };
    const std::string default_text = spec.format(spec.default_value);
    if (spec.takes_bool && !spec.integers && !spec.reals && spec.choices.empty()) {
        add_switch(command, spec.flag, fmt::format("{} Default: {}.", spec.help, default_text),
                   [set](bool on) { set(on ? "true" : "false"); });
        return;
    }
    std::string flags = flag_of(method, spec);
    if (const std::string own = fmt::format("--{}", spec.flag); own != flags) {
        flags += "," + own;
    }
    const std::string help =
        fmt::format("{} Takes {}{}. Default: {}.", spec.help, spec.accepted(),
                    spec.takes_matrix ? " (a matrix is given as a file)" : "", default_text);
    command.add_option_function<std::string>(flags, set, wrapped(help))->type_name("VALUE");
}

CLI::App& add_command(CLI::App& app, Request& request, std::string_view name, std::string_view help,
                      decltype(Request::run) run, const registry::Method* method = nullptr) {
    CLI::App& command = *app.add_subcommand(std::string(name), std::string(help));
    command.group(method != nullptr ? "Methods" : "Other commands");
    command.callback([&request, run, method] {
        request.run = run;
        request.method = method;
    });
    return command;
}

void add_commands(CLI::App& app, Request& request) {
    const std::string data_help =
        "CSV, .npy, .npz, Matrix Market, svmlight or IDX, gzipped or not, with one sample to a "
        "row. Several files form one table. - is "
        "standard input.";
    for (const registry::Method& method : registry::methods()) {
        CLI::App& fit = add_command(app, request, method.command, method.summary, run_fit, &method);
        if (method.kebab_name != method.command) {
            fit.alias(std::string(method.kebab_name));
        }
        for (const registry::OptionSpec& spec : method.options) {
            add_method_option(fit, request, method, spec);
        }
        if (fit.get_option_no_throw("--seed") == nullptr) {
            fit.add_option("--seed", "No effect: the method has one answer.")
                ->check(CLI::NonNegativeNumber);
        }
        add_input(fit, request, data_help);
        add_optional(fit, "--weights", request.weights, "COLUMN|FILE",
                     "Sample weights: a column's name, or a file with one for each row.")
            ->group("Input");
        add_output(fit, request, "rows.csv, components.csv and model.safetensors");
        add_json(fit, request);
    }

    CLI::App& apply = add_command(app, request, "apply",
                                  "Print the clusters or scores of new rows, as CSV.", run_apply);
    apply.add_option("MODEL", request.model, "A model.safetensors file.")
        ->required()
        ->type_name("");
    add_input(apply, request, data_help + " Columns are matched by name.");
    add_output(apply, request, "rows.csv");
    add_json(apply, request);

    CLI::App& inspect =
        add_command(app, request, "inspect", "Show how a data file is read, or what a model holds.",
                    run_inspect);
    add_input(inspect, request, "A data file or a model file.");
    add_json(inspect, request);

    add_json(add_command(app, request, "methods", "List the methods.", run_methods), request);
}

}  // namespace

std::string flag_of(const registry::Method& method, const registry::OptionSpec& spec) {
    if (spec.name == method.size_option) {
        return "-k";
    }
    return spec.is_seed ? "--seed" : fmt::format("--{}", spec.flag);
}

std::optional<Request> parse_arguments(int argc, const char* const* argv) {
    Request request;
    CLI::App app("Unsupervised learning on a table or a matrix.", "eckart");
    app.set_version_flag("--version", "eckart " ECKART_VERSION);
    app.require_subcommand(1);
    add_commands(app, request);
    app.footer("Example: eckart pca wine.csv -k 3 -o out");
    try {
        app.parse(argc, argv);
    } catch (const CLI::CallForVersion& version) {
        print(fmt::format("{}\n", version.what()));
        return std::nullopt;
    } catch (const CLI::CallForHelp&) {
        print(app.help());
        return std::nullopt;
    } catch (const CLI::ParseError& fault) {
        if (app.get_subcommands().empty()) {
            throw InvalidOption(fmt::format("{}; see `eckart --help`",
                                            argc > 1
                                                ? fmt::format("\"{}\" is not a command", argv[1])
                                                : "no command was given"));
        }
        throw InvalidOption(fmt::format("{}; see `eckart {} --help`", fault.what(),
                                        app.get_subcommands().front()->get_name()));
    }
    return request;
}

}  // namespace eckart::cli
