#pragma once

#include <eckart/scan.hpp>

#include "registry/registry.hpp"

namespace eckart::cli {

/// All that the command line asks for.
struct Request {
    void (*run)(const Request& request, const Context& context) = nullptr;
    std::vector<std::string> inputs;
    std::optional<MemorySize> memory;
    ReadOptions reading;
    std::optional<std::string> output;
    bool force = false;
    bool json = false;
    std::optional<int> threads;

    /// For a fit: the method, and its options as they were typed.
    const registry::Method* method = nullptr;
    std::map<std::string, std::string> options;
    std::optional<std::string> weights;

    /// For apply.
    std::string model;
};

/// Empty if help or the version was asked for, and has been printed.
/// @throws InvalidOption
std::optional<Request> parse_arguments(int argc, const char* const* argv);

/// The shortest flag that sets an option, with its dashes.
std::string flag_of(const registry::Method& method, const registry::OptionSpec& spec);

void run_fit(const Request& request, const Context& context);
void run_apply(const Request& request, const Context& context);
void run_inspect(const Request& request, const Context& context);
void run_methods(const Request& request, const Context& context);

}  // namespace eckart::cli
