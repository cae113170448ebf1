// The streamed executor, and the readers where they differ from one small file in memory.

#include <eckart/centres/kmeans.hpp>
#include <eckart/linear/pca.hpp>
#include <eckart/model_file.hpp>
#include <eckart/scan.hpp>
#include <fstream>

#include "contract.hpp"
#include "io/columns.hpp"
#include "io/readers.hpp"

namespace eckart {
namespace {

namespace fs = std::filesystem;
using contract::agree;
using contract::mentions;
using contract::refusal;
using Names = std::vector<std::string>;

class Scan : public testing::Test {
protected:
    ~Scan() override { fs::remove_all(folder); }

    fs::path write(const std::string& name, const std::string& content) const {
        fs::create_directories((folder / name).parent_path());
        std::ofstream(folder / name, std::ios::binary) << content;
        return folder / name;
    }

    fs::path write_npy(const Matrix<double>& m) const {
        std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': (" +
                             std::to_string(m.rows()) + ", " + std::to_string(m.cols()) + ")}";
        header.resize(118, ' ');
        return write("x.npy", std::string("\x93NUMPY\1\0\x76\0", 10) + header +
                                  std::string(reinterpret_cast<const char*>(m.data()),
                                              m.size() * sizeof(double)));
    }

    static Matrix<double> values_of(const Table& table) {
        return io::matrix_of_columns(table, io::all_columns(table.cols()));
    }

    /// Both routes read this from these files.
    static void expect_read(const Paths& paths, const Matrix<double>& expected,
                            const ReadOptions& options = {}) {
        EXPECT_TRUE(agree(values_of(read_table(paths, options)), expected, 0));
        EXPECT_TRUE(agree(values_of(scan(paths, {"1M", options})), expected, 0));
    }

    static void expect_refused(const Paths& paths, std::string_view words,
                               const ReadOptions& options = {}) {
        EXPECT_TRUE(mentions(refusal<InvalidInput>([&] { read_table(paths, options); }), words));
        EXPECT_TRUE(mentions(refusal<InvalidInput>([&] { scan(paths, {"1M", options}); }), words));
    }

    const fs::path folder = fs::path(testing::TempDir()) / ("eckart-" + std::to_string(::getpid()));
};

TEST(MemorySize, ReadsTheUsualSpellings) {
    EXPECT_EQ(MemorySize("500M").bytes, 500 << 20);
    EXPECT_EQ(MemorySize("1.5 GiB").bytes, 3 << 29);
    EXPECT_EQ(MemorySize("2kb").bytes, 2000);
    EXPECT_EQ(MemorySize(4096).bytes, 4096);
    for (const char* bad : {"", "M", "-1G", "0", "5X", "5MM", "nan", "1e30", "lots"}) {
        EXPECT_TRUE(mentions(refusal<InvalidOption>([&] { MemorySize{bad}; }), "such as 500M"));
    }
}

TEST_F(Scan, UsableMemoryIsTheLeastThatAnyLimitLeaves) {
    write("proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable:   8000000 kB\n");
    EXPECT_EQ(usable_memory(folder), Index{8000000} * 1024);

    write("proc/self/cgroup", "0::/jobs/one\n");
    write("sys/fs/cgroup/jobs/one/memory.max", "max\n");
    write("sys/fs/cgroup/jobs/memory.max", "900000000\n");
    write("sys/fs/cgroup/jobs/memory.stat", "anon 100000000\nfile 700000000\n");
    EXPECT_EQ(usable_memory(folder), 800000000);

    // A container sees its own group at the top, whatever the path says.
    write("proc/self/cgroup", "4:memory:/docker/abc\n0::/\n");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "300000000\n");
    EXPECT_EQ(usable_memory(folder), 300000000);
}

TEST_F(Scan, RecordsSurviveTheCutsBetweenBatches) {
    constexpr Index rows = 90000;
    std::string text = "name,x,y\r\n";
    Matrix<double> expected(rows, 2);
    Names ids;
    for (Index i = 0; i < rows; ++i) {
        expected.row(i) << static_cast<double>(i), -1;
        ids.push_back("a\r\n\"" + std::string(i % 37, 'b'));
        text += "\"a\r\n\"\"" + std::string(i % 37, 'b') + "\"," + std::to_string(i) + ",-1\r\n";
    }
    const fs::path path = write("x.csv", text);
    expect_read(path, expected);
    const Table table = scan(path);
    EXPECT_TRUE(table.row_ids.all() == ids);
    EXPECT_TRUE(mentions(table.locate(rows - 1, 1), "line 180000, column 3"));
    expect_refused(write("x.csv", text + "c,1,oops\r\n"), "line 180002, column 3");
}

TEST_F(Scan, AnOpenQuoteDoesNotSwallowTheBudget) {
    const fs::path path = write("x.csv", "id,x\na,1\nb,2\n\"c,3\n" + std::string(9 << 20, '7'));
    EXPECT_TRUE(mentions(refusal<InvalidInput>([&] { scan(path, {"1M"}); }), "line 4: this line"));
}

TEST_F(Scan, ATableMovesToDiskWhenItOutgrowsItsRoom) {
    std::string text = "id,x,y\n";
    for (int i = 0; i < 200000; ++i) {
        text += "r" + std::to_string(i) + ',' + std::to_string(i) + ",2\n";
    }
    const fs::path path = write("x.csv", text);
    const Table held = io::read_files(path, {}, {Budget{1 << 20}, 1 << 30});
    const Table moved = io::read_files(path, {}, {Budget{1 << 20}, 6 << 20});
    EXPECT_FALSE(held.memory);
    EXPECT_EQ(moved.memory, 1 << 20);
    EXPECT_TRUE(agree(values_of(moved), values_of(held), 0));
    EXPECT_TRUE(moved.row_ids.all() == held.row_ids.all());
}

TEST_F(Scan, FilesFormOneTable) {
    const fs::path a = write("a.csv", "id,x,y\nu,1,2\n");
    const Paths paths = {a, write("b.csv", "id,x,y\n"), write("c.csv", "id,x,y\n\nv,3,4\nw,5,6\n")};
    expect_read(paths, Matrix<double>{{1, 2}, {3, 4}, {5, 6}});
    const Table table = scan(paths);
    EXPECT_EQ(table.row_ids.all(), (Names{"u", "v", "w"}));
    EXPECT_TRUE(mentions(table.locate(2, 0), "c.csv: line 4, column 2"));
    EXPECT_TRUE(mentions(table.warnings.at(0), "no rows in"));

    expect_refused({a, write("d.csv", "id,x,z\nv,1,2\n")}, "d.csv: a column is named \"z\" here");
    expect_refused({a, write("d.csv", "id,x\nv,1\n")}, "d.csv: there are 1 column here");
    expect_refused({a, write("d.csv", "id,x,y\nv,1,?\n")}, "d.csv: line 2, column 3");
    const fs::path sparse =
        write("e.mtx", "%%MatrixMarket matrix coordinate real general\n1 2 0\n");
    expect_refused({write("d.csv", "1,2\n"), sparse}, "sparse float64 here but as dense");
}

TEST_F(Scan, SvmlightLabelsAreCarried) {
    const fs::path path = write("x", "# a note\n+1 qid:3 3:1.5 1:2 # why\n-1\n0,2 2:-4e0\r\n");
    expect_read(path, Matrix<double>{{2, 0, 1.5}, {0, 0, 0}, {0, -4, 0}});
    const Table table = read_table(path);
    EXPECT_EQ(table.row_ids.all(), (Names{"+1", "-1", "0,2"}));
    EXPECT_TRUE(mentions(table.locate(2, 1), "line 4, index 2"));
}

TEST_F(Scan, SvmlightFilesNumberTheirColumnsTogether) {
    const fs::path a = write("a", "1 1:5\n");
    expect_read({a, write("b", "1 0:6 2:7\n")}, Matrix<double>{{0, 5, 0}, {6, 0, 7}});
    expect_read(a, Matrix<double>{{0, 5}}, {.zero_based = true});
    expect_read(a, Matrix<double>{{5, 0, 0}}, {.n_features = 3});
    EXPECT_TRUE(mentions(read_table(a, {.n_features = 3}).warnings.at(0), "count from 1"));
    expect_refused(folder / "b", "line 1: the index is \"0\"", {.zero_based = false});
    expect_refused(folder / "b", "only 2 columns", {.n_features = 2});
}

TEST_F(Scan, BadSvmlightIsRefusedByLine) {
    for (const auto& [line, cause] : {std::pair("1 2:x", "\"x\" is not a number"),
                                      {"1 2:1 2:1", "the index 2 is given twice"},
                                      {"1 -2:1", "the index is \"-2\""},
                                      {"1 2:1 3", "\"3\" is not of the form index:value"},
                                      {"1 2:", "\"\" is not a number"}}) {
        expect_refused(write("x", std::string("1 1:1\n") + line), std::string("line 2: ") + cause);
    }
    expect_refused(write("x", "1 2000000000:1\n"), "the indices give a shape");
}

TEST_F(Scan, ABadEntryIsPlacedInItsFile) {
    const Table table = scan({write("a.csv", "x,y\n1,2\n"), write("b.csv", "x,y\n3,4\n5,inf\n")});
    EXPECT_TRUE(mentions(refusal<InvalidEntry>([&] { fit(table.as<double>(), PcaOptions{}); }),
                         "b.csv: line 3, column 2"));
}

TEST_F(Scan, AFileCutShortInTheMiddleOfAPassIsAnError) {
    const fs::path path = write_npy(contract::three_kinds(5000, 20));
    const Data<double> x = scan(path, {.memory = "100K"}).as<double>();
    const auto cut_and_read = [&](const Block<double>& block) {
        fs::resize_file(path, 0);
        EXPECT_EQ(block.dense.eigen().sum(), 0);
    };
    EXPECT_TRUE(mentions(refusal<InvalidInput>([&] { for_blocks(x, cut_and_read); }), "changed"));
}

TEST_F(Scan, ARefusalNamesABudgetThatSuffices) {
    const fs::path path = write_npy(contract::three_kinds(300, 2000));
    const auto fit_within = [&](const std::string& memory) {
        return fit(scan(path, {.memory = memory}).as<double>(), KMeansOptions{.n_clusters = 140});
    };
    const std::string message = refusal<InvalidInput>([&] { fit_within("2M"); });
    ASSERT_TRUE(mentions(message, "budget of 2M is too small for 140 clusters"));
    const std::size_t size = message.find("at least ") + 9;
    EXPECT_EQ(fit_within(message.substr(size, message.find(' ', size) - size)).labels.rows(), 300);

    const Data<double> x = scan(path, {.memory = "1K"}).as<double>();
    EXPECT_TRUE(mentions(refusal<InvalidInput>([&] { fit(x, PcaOptions{.n_components = 2}); }),
                         "too small for rows of this width"));
}

}  // namespace
}  // namespace eckart
