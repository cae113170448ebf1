#pragma once

// Ctrl-C ends the process at once, even inside LAPACK or a blocked read. Only while temporary files
// exist is it turned into an exception, so that they are removed.
namespace eckart::cli {

void install_signal_handlers();

/// While one lives, a signal only makes interrupted() true.
class DeferSignals {
public:
    DeferSignals();
    DeferSignals(const DeferSignals&) = delete;
    DeferSignals& operator=(const DeferSignals&) = delete;
    ~DeferSignals();
};

bool interrupted();

/// The shell's status for the signal that came: 130 for Ctrl-C.
int interrupted_status();

}  // namespace eckart::cli
