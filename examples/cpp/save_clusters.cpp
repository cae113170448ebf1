// Clusters the rows of a data file, and saves a model that Python and the command can read too.

#include <eckart/centres/kmeans.hpp>
#include <eckart/model_file.hpp>
#include <eckart/table.hpp>
#include <iostream>

int main(int argc, char** argv) {
    if (argc != 4) {
        std::cerr << "usage: save_clusters DATA K MODEL\n";
        return 2;
    }
    try {
        const eckart::Table table = eckart::read_table(argv[1]);
        const eckart::KMeansOptions options{.n_clusters = std::stoi(argv[2])};
        const auto kmeans = eckart::fit(table.as<double>(), options);
        eckart::save(kmeans.model, argv[3]);
        std::cout << "Inertia: " << kmeans.model.inertia << '\n';
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
