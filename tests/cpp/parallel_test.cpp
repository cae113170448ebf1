#include <atomic>
#include <thread>

#include "core/foreign.hpp"
#include "engines/driver.hpp"
#include "numeric.hpp"

namespace eckart::numeric {
namespace {

TEST(Parallel, VisitsEachIndexOnce) {
    const Scope scope({.threads = 3});
    std::vector<int> visits(1001);
    parallel_for(1001, 7, [&](Range r) {
        for (Index i = r.begin; i < r.end; ++i) {
            ++visits[i];
        }
    });
    EXPECT_EQ(std::ranges::count(visits, 1), 1001);
}

TEST(Parallel, SumsHaveTheSameBitsOnAnyThreads) {
    const Vector<float> values = normal(100000, 1, 1).cast<float>();
    const auto sum_on = [&](int threads) {
        const Scope scope({.threads = threads});
        return sum_over(values.size(), 100,
                        [&](Range r) { return values.segment(r.begin, r.size()).sum(); });
    };
    EXPECT_EQ(sum_on(1), sum_on(2));
    EXPECT_EQ(sum_on(1), sum_on(5));
}

TEST(Parallel, AnErrorOnAnyThreadReachesTheCaller) {
    const Scope scope({.threads = 2});
    for (const Index bad : {0, 63}) {
        const auto body = [bad](Range r) {
            if (r.begin == bad) {
                throw InvalidInput("bad piece");
            }
            return 1;
        };
        EXPECT_THROW(parallel_for(64, 1, body), InvalidInput);
        EXPECT_THROW(sum_over(64, 1, body), InvalidInput);
    }
}

TEST(Parallel, CancellingStopsPiecesThatAreRunning) {
    std::atomic<int> started = 0;
    const Scope scope({.threads = 2, .cancelled = [&] { return started == 2; }});
    const auto forever = [&](Range /*piece*/) {
        ++started;
        while (true) {
            poll_cancellation();
        }
    };
    EXPECT_THROW(parallel_for(2, 1, forever), Interrupted);
}

TEST(Parallel, CancellingAbandonsAForeignCall) {
    const auto released = std::make_shared<std::atomic<bool>>(false);
    const Scope scope({.cancelled = [] { return true; }});
    EXPECT_THROW(run_abandonable([released] { released->wait(false); }), Interrupted);
    *released = true;
    released->notify_all();
}

TEST(Driver, ReportsProgressUntilConvergence) {
    std::vector<double> fractions;
    const Scope scope({.on_progress = [&](const Progress& p) { fractions.push_back(p.fraction); }});
    double change = 10;
    const Outcome outcome = iterate("halving", 1000, [&] { return Step{0, change /= 10, 2e-4}; });
    EXPECT_TRUE(outcome.converged);
    EXPECT_EQ(outcome.steps, 5);
    EXPECT_TRUE(std::ranges::is_sorted(fractions));
    EXPECT_NEAR(fractions[2], std::log(100) / std::log(5000), 1e-9);
    EXPECT_EQ(fractions.back(), 1);
}

TEST(Driver, WarnsAtTheLimit) {
    Report report;
    record(report, iterate("stuck", 3, [] { return Step{}; }), "max_iter");
    EXPECT_FALSE(report.converged);
    EXPECT_EQ(report.n_iter, 3);
    EXPECT_NE(report.warnings.at(0).find("max_iter"), std::string::npos);
}

}  // namespace
}  // namespace eckart::numeric
