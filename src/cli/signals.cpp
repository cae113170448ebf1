#include "cli/signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "cli/terminal.hpp"

namespace eckart::cli {
namespace {

std::atomic<bool> deferred = false;
std::atomic<int> received = 0;

void on_signal(int signal) {
    received = signal;
    if (!deferred) {
        clear_progress();
        std::_Exit(interrupted_status());
    }
}

}  // namespace

void install_signal_handlers() {
    std::signal(SIGINT, on_signal);
    std::signal(SIGTERM, on_signal);
    // nohup ignores hang-ups, and that must stand.
    if (std::signal(SIGHUP, on_signal) == SIG_IGN) {
        std::signal(SIGHUP, SIG_IGN);
    }
    // A file over the size limit becomes a failed write.
    std::signal(SIGXFSZ, SIG_IGN);
}

DeferSignals::DeferSignals() { deferred = true; }
DeferSignals::~DeferSignals() { deferred = false; }

bool interrupted() { return received != 0; }
int interrupted_status() { return 128 + received; }

}  // namespace eckart::cli
