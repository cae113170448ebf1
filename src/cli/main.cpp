#include "cli/request.hpp"
#include "cli/signals.hpp"
#include "cli/terminal.hpp"
#include "core/parallel.hpp"

namespace {

constexpr int bad_data = 1;
constexpr int bad_usage = 2;

}  // namespace

int main(int argc, char** argv) {
    using namespace eckart;
    cli::install_signal_handlers();
    try {
        if (const auto request = cli::parse_arguments(argc, argv)) {
            const Context context{request->threads, cli::interrupted, cli::progress_display()};
            const Scope scope(context);
            request->run(*request, context);
        }
        return 0;
    } catch (const Interrupted&) {
        cli::clear_progress();
        return cli::interrupted_status();
    } catch (const InvalidOption& fault) {
        cli::print_error(fault.what());
        return bad_usage;
    } catch (const std::bad_alloc&) {
        cli::print_error("out of memory; use fewer rows or columns, or a smaller -k");
    } catch (const std::exception& fault) {
        cli::print_error(fault.what());
    }
    return bad_data;
}
