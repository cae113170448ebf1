// The text formats. The binary ones are tested against NumPy's and SciPy's writers, through the
// command.

#include <gtest/gtest.h>
#include <unistd.h>

#include <eckart/table.hpp>
#include <fstream>
#include <random>

#include "io/columns.hpp"
#include "io/csv_writer.hpp"
#include "io/text.hpp"

namespace eckart {
namespace {

using namespace std::string_literals;
using Names = std::vector<std::string>;

Table read_text(const std::string& content, const ReadOptions& options = {}) {
    const std::string path = testing::TempDir() + "eckart-table-" + std::to_string(::getpid());
    std::ofstream(path, std::ios::binary) << content;
    const std::shared_ptr<void> remover(nullptr, [&path](void*) { ::unlink(path.c_str()); });
    return read_table(path, options);
}

Matrix<double> values_of(const Table& table) {
    return io::matrix_of_columns(table, io::all_columns(table.cols()));
}

void expect_values(const Table& table, const Matrix<double>& expected) {
    ASSERT_EQ(table.rows(), expected.rows());
    ASSERT_EQ(table.cols(), expected.cols());
    EXPECT_EQ(values_of(table), expected);
}

void expect_refusal(const std::string& content, const std::string& phrase,
                    const ReadOptions& options = {}) {
    try {
        read_text(content, options);
        ADD_FAILURE() << "accepted: " << io::excerpt(content, 80);
    } catch (const InvalidInput& fault) {
        EXPECT_NE(std::string(fault.what()).find(phrase), std::string::npos) << fault.what();
    }
}

TEST(Csv, EverySpellingOfOneTableReadsAlike) {
    for (const char* text : {
             "a,b\n1.5,-2\n30,4\n",
             "a,b\n1.5,-2\n30,4",
             "a,b\r\n1.5,-2\r\n30,4\r\n",
             "a,b\r\r\n1.5,-2\r\r\n30,4\r\r\n",
             "a,b\r1.5,-2\r30,4\r",
             "\xef\xbb\xbf\"a\",\"b\"\n\"1.5\",\"-2\"\n\"30\",\"4\"\n",
             "\n\na,b\n\n1.5,-2\n  \n30,4\n\n",
             " a , b\n +1.5 , -2.\n3E+1,\t.4e1\n",
         }) {
        SCOPED_TRACE(io::printable(text));
        const Table table = read_text(text);
        EXPECT_EQ(table.feature_names, (Names{"a", "b"}));
        expect_values(table, Matrix<double>{{1.5, -2}, {30, 4}});
    }
}

TEST(Csv, FirstLineOfNumbersIsData) {
    const Table table = read_text("1,2,3\n4,5,6\n");
    EXPECT_TRUE(table.feature_names.empty());
    expect_values(table, Matrix<double>{{1, 2, 3}, {4, 5, 6}});
}

TEST(Csv, NumbersAreNamesWherePandasOrRWroteThem) {
    EXPECT_EQ(read_text("0,1\n0.5,2\n").feature_names, (Names{"0", "1"}));
    EXPECT_EQ(read_text(",0,1\n0,7,2\n").feature_names, (Names{"0", "1"}));
    EXPECT_EQ(read_text("\"\",\"1\",\"2\"\n\"1\",7,2\n").feature_names, (Names{"1", "2"}));
}

TEST(Csv, YearsAboveDataAreNotGuessedAt) {
    const std::string text = "country,1990,2000,2010\nPeru,3.5,1.5,2\nChad,1,2,0\n";
    expect_refusal(text, "--header or --no-header");
    EXPECT_EQ(read_text(text, {.header = true}).rows(), 2);
    EXPECT_EQ(read_text(text, {.columns = {"2010", "1990"}}).rows(), 2);
    EXPECT_EQ(read_text(text, {.header = false}).rows(), 3);
}

TEST(Csv, IdsAreCarriedAndNotFitted) {
    for (const char* text : {"name,x\nu,1\nv,2\n", "u,1\nv,2\n", "\"x\"\n\"u\",1\n\"v\",2\n"}) {
        const Table table = read_text(text);
        EXPECT_EQ(table.row_ids.all(), (Names{"u", "v"})) << text;
        expect_values(table, Matrix<double>{{1}, {2}});
    }
    for (const std::string name : {"id", "", "user_id", "CustomerID", "Unnamed: 0"}) {
        EXPECT_EQ(read_text(name + ",x\n007,1\n8,2\n").row_ids.all(), (Names{"007", "8"})) << name;
    }
    EXPECT_EQ(read_text("acid,x\n7,1\n8,2\n").cols(), 2);
    EXPECT_EQ(read_text("id,x\n7,1\n8,2\n", {.id = ""}).cols(), 2);
    EXPECT_EQ(read_text("x,who\n7,u\n8,v\n", {.id = "who"}).row_ids.all(), (Names{"u", "v"}));
}

TEST(Csv, QuotedFieldsHoldCommasQuotesAndLineEnds) {
    const Table table = read_text("n,x\n\"a,\"\"b\"\"\nc\",1\n5\" disk,2\n");
    EXPECT_EQ(table.row_ids.all(), (Names{"a,\"b\"\nc", "5\" disk"}));
    EXPECT_NE(table.locate(1, 0).find("line 4"), std::string::npos);
}

TEST(Csv, FaultsAreNamedWithTheirPlace) {
    expect_refusal("a,b\n1,2\n\n3,x\n", "line 4, column 2 (\"b\"): \"x\" is not a number");
    expect_refusal("a,b\noops,2\n3,4\n5,6\n", "line 2, column 1 (\"a\")");
    expect_refusal("1,oops,3\n4,5,6\n", "line 1, column 2");
    expect_refusal(",2,3\n4,5,6\n", "line 1, column 1: the cell is empty");
    expect_refusal("a,b\n$1,2\n$3,4\n", "\"$1\" is not a number");
    expect_refusal("a,b\n1,\n", "the cell is empty");
    expect_refusal("a,b\n1,NA\n", "missing values");
    expect_refusal("a\n1\n\n2\n", "line 3: the only cell is empty");
    expect_refusal("a,b\n1,2\n3\n", "line 3: there is 1 field");
    expect_refusal("a,b\n1,2,3\n", "line 2: there are 3 fields");
    expect_refusal("a,b\n1,\"2\n", "line 2: a quote is never closed");
    expect_refusal("Sales,,\na,b,c\n1,2,3\n", "remove titles");
    expect_refusal("n,x\nu,1\nv,2\nTotal,3\n", "line 4: the row \"Total\"");
    expect_refusal("a,b\n", "no rows");
    expect_refusal("", "empty");
}

TEST(Csv, OtherDialectsAreRefusedByName) {
    expect_refusal("a;b\n1,5;2,5\n", "semicolons");
    expect_refusal("u;1,5\nv;2,5\n", "semicolons");
    expect_refusal("a\tb\n1\t2\n", "tabs");
    expect_refusal("1 2\n3 4\n", "spaces");
    expect_refusal("\xff\xfe"s + "a\0,\0b\0"s, "--encoding");
    expect_refusal("caf\xe9,b\n1,2\n", "--encoding");
    EXPECT_EQ(read_text("caf\xe9,b\n1,2\n", {.encoding = "cp1252"}).feature_names[0], "caf\u00e9");
}

TEST(Csv, OneColumnMayHaveSpacesInItsName) {
    expect_values(read_text("body mass\n1\n"), Matrix<double>{{1}});
}

TEST(Csv, TheEarliestFaultOfALongFileIsReported) {
    std::string text;
    for (int line = 1; line <= 100000; ++line) {
        text += line >= 49000 ? "1,x\n" : "1,2\n";
    }
    expect_refusal(text, "line 49000,");
}

TEST(Csv, WantedColumnsAreMatchedByName) {
    const Table table = read_text("b,note,a\n1,hello,2\n", {.columns = {"a", "b"}});
    expect_values(table, Matrix<double>{{2, 1}});
    EXPECT_EQ(table.fields, (std::vector<Index>{3, 1}));
    EXPECT_EQ(table.warnings, Names{"1 column not used: \"note\""});
    expect_refusal("a,b\n1,2\n", "missing: \"c\", \"d\"", {.columns = {"a", "c", "d"}});
    expect_refusal("a,a,b\n1,2,3\n", "repeated", {.columns = {"a", "b"}});
}

TEST(Csv, WhatIsWrittenReadsBackExactly) {
    std::mt19937_64 engine(1);
    Matrix<double> values(50000, 3);
    for (double& value : values.reshaped()) {
        value = std::ldexp(std::normal_distribution<>()(engine), int(engine() % 2000) - 1000);
    }
    const Names names = {"a,b", "say \"c\"", " d"};
    std::string text;
    const io::TextSink sink = [&](std::string_view piece) { text += piece; };
    io::write_csv_header(sink, "id", names);
    io::write_csv_rows<double>(sink, {}, view(values));
    const Table table = read_text(text);
    EXPECT_EQ(table.feature_names, names);
    EXPECT_EQ(table.row_ids.all().back(), "49999");
    expect_values(table, values);
}

TEST(MatrixMarket, TrianglesAreMirrored) {
    const std::string start = "%%MatrixMarket matrix ";
    expect_values(read_text(start + "coordinate real symmetric\n% note\n2 2 2\n1 1 5\n2 1 -3\n"),
                  Matrix<double>{{5, -3}, {-3, 0}});
    expect_values(read_text(start + "coordinate pattern skew-symmetric\n2 2 1\n2 1\n"),
                  Matrix<double>{{0, -1}, {1, 0}});
    expect_values(read_text(start + "array integer symmetric\n2 2\n1\n2\n3\n"),
                  Matrix<double>{{1, 2}, {2, 3}});
}

TEST(MatrixMarket, FaultsAreNamedWithTheirPlace) {
    const std::string start = "%%MatrixMarket matrix coordinate real general\n";
    expect_refusal(start + "2 2 2\n1 1 5\n", "truncated");
    expect_refusal(start + "2 2 1\n0 1 5\n", "line 3: the row is \"0\"");
    expect_refusal(start + "2 2 1\n1 1\n", "line 3: the value is missing");
    expect_refusal(start + "2 2 1\n1 1 5 6\n", "line 3: \"6\" follows");
    expect_refusal(start + "2000000000 2000000000 1\n1 1 5\n", "a side must be");
    expect_refusal(start + "2 2 999999999999999\n1 1 5\n", "truncated");
    expect_refusal("%%MatrixMarket matrix coordinate complex general\n", "\"complex\"");
    expect_refusal("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n",
                   "one triangle");
}

TEST(Readers, DamagedFilesAreReadOrRefusedButNeverCrash) {
    const std::string header = "{'descr': '<i2', 'fortran_order': True, 'shape': (2, 1, 2), }\n";
    const Names files = {
        "id,\"a\",b\r\n\"u,\"\"v\",1.5,2\r\nw,3,4e2\r\n",
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n1 1 5\n3 2 -3\n",
        "%%MatrixMarket matrix array real skew-symmetric\n2 2\n1\n",
        "\x93NUMPY\1\0"s + char(header.size()) + '\0' + header + "12345678",
        "\0\0\x08\2\0\0\0\2\0\0\0\3"s + "abcdef",
    };
    const std::string alphabet = "\",\n\r 019-.e%'()\0\xff"s;
    std::mt19937 engine(0);
    for (const std::string& file : files) {
        EXPECT_GE(read_text(file).rows(), 2);
        int refused = 0;
        for (int trial = 0; trial < 1500; ++trial) {
            std::string damaged = file;
            for (int edit = 0; edit <= trial % 3; ++edit) {
                damaged.replace(engine() % damaged.size(), engine() % 3, engine() % 2,
                                alphabet[engine() % alphabet.size()]);
            }
            damaged.resize(trial % 5 == 0 ? engine() % damaged.size() : damaged.size());
            try {
                EXPECT_GT(values_of(read_text(damaged)).size(), 0);
            } catch (const InvalidInput&) {
                ++refused;
            }
        }
        EXPECT_GT(refused, 0);
    }
}

TEST(Text, ControlCodesAreEscapedAndLettersKept) {
    EXPECT_EQ(io::printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
    EXPECT_EQ(io::printable("\xc2\x9b"), "\\xc2\\x9b");
    EXPECT_EQ(io::printable("\x9b"), "\\x9b");
    EXPECT_EQ(io::printable("caf\u00e9 \u65e5"), "caf\u00e9 \u65e5");
    EXPECT_EQ(io::excerpt("a\u00e9b", 2), "a...");
}

}  // namespace
}  // namespace eckart
