// Prints the cluster of each row of a data file, by a k-means model from any of the interfaces.

#include <eckart/centres/kmeans.hpp>
#include <eckart/model_file.hpp>
#include <eckart/table.hpp>
#include <iostream>

int main(int argc, char** argv) {
    if (argc != 3) {
        std::cerr << "usage: label_rows MODEL DATA\n";
        return 2;
    }
    try {
        const auto model = eckart::load<eckart::KMeansModel<double>>(argv[1]);
        const eckart::Table table = eckart::read_table(argv[2]);
        std::cout << eckart::predict(model, table.as<double>()).matrix() << '\n';
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
