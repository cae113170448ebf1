#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <eckart/model_file.hpp>

#include "io/text.hpp"

namespace eckart::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view erase_line = "\r\x1b[K";
constexpr auto redraw_interval = std::chrono::milliseconds(200);

std::atomic<bool> progress_is_shown = false;

void write_to_stderr(std::string_view text) {
    // There is nowhere left to report a failure.
    std::ignore = ::write(STDERR_FILENO, text.data(), text.size());
}

void print_message(std::string_view kind, std::string_view message) {
    clear_progress();
    write_to_stderr(fmt::format("eckart: {}: {}\n", kind, io::printable(message)));
}

/// `gained` is the share of the stage that the elapsed time has covered.
std::string time_left(double elapsed, double gained, double fraction) {
    if (!(gained > 0.001)) {
        return "";
    }
    const double seconds = std::ceil(elapsed * std::max(0.0, 1 - fraction) / gained);
    return seconds < 100 ? fmt::format(", about {:.0f} s left", seconds)
                         : fmt::format(", about {:.0f} min left", seconds / 60);
}

class ProgressLine {
public:
    void operator()(const Progress& progress) {
        const auto now = Clock::now();
        if (progress.stage != stage_ || progress.step < step_) {
            stage_ = progress.stage;
            stage_start_ = now;
            start_fraction_ = progress.fraction;
        }
        step_ = progress.step;
        if (now - last_drawn_ < redraw_interval) {
            return;
        }
        last_drawn_ = now;
        progress_is_shown = true;
        const std::chrono::duration<double> elapsed = now - stage_start_;
        write_to_stderr(fmt::format(
            "{}{}: step {}, loss {:.6g}{}", erase_line, stage_, step_, progress.loss,
            time_left(elapsed.count(), progress.fraction - start_fraction_, progress.fraction)));
    }

private:
    std::string stage_;
    Index step_ = 0;
    double start_fraction_ = 0;
    Clock::time_point stage_start_;
    Clock::time_point last_drawn_ = Clock::now();
};

}  // namespace

void print(std::string_view text) {
    clear_progress();
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
        std::fflush(stdout) != 0) {
        throw FileError("write", "standard output", {errno, std::generic_category()});
    }
}

void print_error(std::string_view message) { print_message("error", message); }

void print_warnings(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) {
        print_message("warning", warning);
    }
}

std::function<void(const Progress&)> progress_display() {
    if (::isatty(STDERR_FILENO) == 0) {
        return {};
    }
    // Contexts are copied, and all copies must draw on one clock.
    return
        [line = std::make_shared<ProgressLine>()](const Progress& progress) { (*line)(progress); };
}

void clear_progress() {
    if (progress_is_shown.exchange(false)) {
        write_to_stderr(erase_line);
    }
}

}  // namespace eckart::cli
