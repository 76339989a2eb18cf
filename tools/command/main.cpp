#include "command/command_line.hpp"

#include <csignal>
#include <iostream>

#include <unistd.h>

int main(int argc, char** argv) {
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN)); // A limit on file sizes then gives an error, as a full disk does.
    return shoal::harness::command::execute({argv + 1, argv + argc}, std::cout, std::cerr, isatty(STDERR_FILENO) != 0);
}
