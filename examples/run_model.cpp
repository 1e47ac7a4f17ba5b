/// Runs a saved model that has one input, and saves its gradient as another model.
///
///     c++ -std=c++20 run_model.cpp -o run_model $(python -m plait config --cflags --ldflags)
///     ./run_model model.safetensors x.npy gradient.safetensors
#include <plait/symbol.h>

#include <cstdlib>
#include <iostream>

int main(int count, char** words) {
  if (count != 4) {
    std::cerr << "usage: run_model MODEL INPUT.npy GRADIENT\n";
    return EXIT_FAILURE;
  }
  try {
    const plait::Model model = plait::Model::load(words[1]);
    const std::string input = model.list_inputs().at(0);
    std::cout << model.run({{input, plait::load_npy(words[2])}})[0] << "\n";
    plait::Model{model.symbol.grad({input}), model.params}.save(words[3]);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
