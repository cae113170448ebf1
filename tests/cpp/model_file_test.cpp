#include "io/model_file.hpp"

#include <unistd.h>

#include <eckart/eckart.hpp>
#include <fstream>

#include "contract.hpp"
#include "io/atomic_file.hpp"

namespace eckart::contract {
namespace {

namespace fs = std::filesystem;

class ModelFile : public testing::Test {
protected:
    void SetUp() override { fs::create_directory(folder); }
    void TearDown() override { fs::remove_all(folder); }

    [[nodiscard]] auto files() const { return std::distance(fs::directory_iterator(folder), {}); }

    [[nodiscard]] std::string bytes() const {
        return encode_model(
            registry::fit(*registry::find_method("pca"), x, {{"n_components", Index{2}}}).model);
    }

    const fs::path folder =
        fs::path(testing::TempDir()) / ("eckart-model-" + std::to_string(getpid()));
    const fs::path path = folder / "model.safetensors";
    const Data<double> x = dense(three_kinds(30, 6));
};

TEST_F(ModelFile, ATypedModelComesBackInEitherPrecision) {
    const Matrix<double> start = three_kinds(3, 6);
    const auto saved = fit(x, KMeansOptions{.n_clusters = 3, .init = start, .tol = 0.25}).model;
    save(saved, path);
    const auto loaded = load<KMeansModel<double>>(path);
    EXPECT_TRUE(loaded.cluster_centers == saved.cluster_centers);
    EXPECT_TRUE(std::get<Matrix<double>>(loaded.options.init) == start);
    EXPECT_EQ(loaded.options.tol, 0.25);
    EXPECT_EQ(loaded.inertia, saved.inertia);
    EXPECT_EQ(loaded.n_iter, saved.n_iter);
    EXPECT_TRUE(load<KMeansModel<float>>(path).cluster_centers ==
                saved.cluster_centers.cast<float>());
}

TEST_F(ModelFile, AnotherMethodsModelIsRefused) {
    save(fit(x, PcaOptions{}).model, path);
    EXPECT_TRUE(mentions(refusal<InvalidInput>([&] { load<NmfModel<double>>(path); }),
                         "holds a PCA model"));
}

TEST_F(ModelFile, ValuesThatOverflowFloat32AreRefusedThere) {
    auto model = fit(x, PcaOptions{}).model;
    model.mean[0] = 1e100;
    save(model, path);
    EXPECT_TRUE(mentions(refusal<InvalidInput>([&] { load<PcaModel<float>>(path); }), "float32"));
}

TEST_F(ModelFile, EveryTruncationIsRefusedAsSuch) {
    const std::string whole = bytes();
    for (std::size_t size = 0; size < whole.size(); ++size) {
        ASSERT_TRUE(mentions(refusal<InvalidInput>([&] { decode_model(whole.substr(0, size)); }),
                             "truncated"))
            << size;
    }
}

TEST_F(ModelFile, EveryAlteredByteIsRefused) {
    const std::string whole = bytes();
    for (std::size_t position = 0; position < whole.size(); ++position) {
        for (const int bit : {1, 2, 16, 128}) {
            std::string altered = whole;
            altered[position] = static_cast<char>(altered[position] ^ bit);
            ASSERT_THROW(decode_model(altered), InvalidInput) << position << ' ' << bit;
        }
    }
    EXPECT_TRUE(mentions(refusal<InvalidInput>([&] { decode_model(whole + "x"); }), "altered"));
}

TEST_F(ModelFile, AnotherKindOfFileIsRefused) {
    std::ofstream(path) << "sepal_length,sepal_width\n5.1,3.5\n";
    EXPECT_TRUE(mentions(refusal<InvalidInput>([&] { load_model(path); }), "not a model file"));
    EXPECT_THROW(load_model(folder / "absent"), FileError);
}

TEST_F(ModelFile, AnAbandonedWriteLeavesOnlyTheEarlierFile) {
    save(fit(x, PcaOptions{}).model, path);
    {
        AtomicFile file(path);
        file.write("half");
        file.finish();
        EXPECT_EQ(files(), 2);
    }
    EXPECT_EQ(files(), 1);
    EXPECT_EQ(load_model(path).dimension("n_features"), 6);
}

TEST_F(ModelFile, AFailedRenameLeavesNothingBehind) {
    fs::create_directory(path);
    EXPECT_THROW(save(fit(x, PcaOptions{}).model, path), FileError);
    EXPECT_EQ(files(), 1);
}

}  // namespace
}  // namespace eckart::contract
