#include "command/command_line.hpp"

#include <iostream>

int main(int argc, char** argv) { return shoal::command::execute({argv + 1, argv + argc}, std::cout, std::cerr); }
