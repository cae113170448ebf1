// Reduces three noisy groups to two dimensions with PCA, and finds them again with k-means.

#include <eckart/centres/kmeans.hpp>
#include <eckart/linear/pca.hpp>
#include <iostream>
#include <random>

int main() {
    using namespace eckart;
    constexpr Index groups = 3;

    std::mt19937 engine(0);
    std::normal_distribution<float> noise;
    Matrix<float> x(600, 20);
    for (Index i = 0; i < x.rows(); ++i) {
        for (Index j = 0; j < x.cols(); ++j) {
            x(i, j) = noise(engine) + (i % groups == j % groups ? 5.0F : 0.0F);
        }
    }

    const auto pca = fit(dense(x), PcaOptions{.n_components = 2});
    const Matrix<float> scores = transform(pca.model, dense(x)).matrix();
    std::cout << "Variance kept: " << pca.model.explained_variance_ratio.sum() << '\n';

    const auto kmeans = fit(dense(scores), KMeansOptions{.n_clusters = groups});
    for (Label cluster = 0; cluster < groups; ++cluster) {
        const Index size = (kmeans.labels.matrix().array() == cluster).count();
        std::cout << "Cluster " << cluster << ": " << size << " rows\n";
    }
}
