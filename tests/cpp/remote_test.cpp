// The wire, and the passes that only options other than the defaults reach.

#include "contract.hpp"

namespace eckart::contract {
namespace {

struct Inner {
    std::vector<std::pair<double, Vector<float>>> rows;
    bool flag = false;
};

struct Outer {
    Index count = 0;
    Matrix<double> matrix;
    Inner inner;
};

TEST(Wire, NestedValuesArriveAsTheyWereSent) {
    const Outer sent{7, three_kinds(2, 3), {{{0.5, Vector<float>::Ones(4)}, {2, {}}}, true}};
    const auto got = wire::unpacked<Outer>({wire::packed(sent).bytes});
    EXPECT_EQ(got.count, 7);
    EXPECT_EQ(got.matrix, sent.matrix);
    EXPECT_EQ(got.inner.rows, sent.inner.rows);
    EXPECT_TRUE(got.inner.flag);
}

TEST(Wire, AnotherBuildIsNamedAsTheCause) {
    std::string bytes = wire::packed(Outer{}).bytes;
    bytes.pop_back();
    EXPECT_TRUE(mentions(refusal<Error>([&] { wire::unpacked<Outer>({bytes}); }), "same build"));
    EXPECT_TRUE(mentions(refusal<Error>([] { find_pass<float>("unheard_of"); }), "same build"));
}

TEST(Remote, EveryRouteEqualsTheSamePartsInMemory) {
    using namespace std::string_literals;
    const Matrix<double> rows = three_kinds(900, 120);
    const std::vector<std::pair<std::string_view, registry::OptionValues>> routes = {
        {"PCA", {{"svd_solver", "arpack"s}}},
        {"KMeans", {{"init", "random"s}, {"n_init", Index{2}}}},
        {"KMeans", {{"init", "pca"s}}},
        {"NMF", {{"init", "random"s}, {"solver", "mu"s}, {"max_iter", Index{20}}}},
        {"NMF", {{"beta_loss", "kullback-leibler"s}, {"max_iter", Index{20}}}},
        {"NMF",
         {{"init", "custom"s},
          {"W", Matrix<double>(rows.leftCols(3))},
          {"H", Matrix<double>(rows.topRows(3))}}},
    };
    for (auto [name, options] : routes) {
        const registry::Method& method = *registry::find_method(name);
        options.emplace(method.size_option, Index{3});
        for (const bool is_sparse : {false, true}) {
            Layout layout{.is_sparse = is_sparse, .cuts = {1, 400}};
            const auto expected = registry::fit(method, laid_out<double>(rows, layout), options);
            layout.is_remote = true;
            const auto actual = registry::fit(method, laid_out<double>(rows, layout), options);
            for (const auto& [field, array] : expected.model.fields()) {
                EXPECT_TRUE(agree(as_matrix(actual.model.field(field)), as_matrix(array), 1e-12))
                    << name << " " << field;
            }
        }
    }
}

}  // namespace
}  // namespace eckart::contract
