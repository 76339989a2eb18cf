#include "harness/shell.hpp"

#include <cstdio>
#include <stdexcept>

namespace shoal::bench {

std::string shell_word(const std::string& text) {
    std::string word = "'";
    for (const char letter : text) {
        word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return word + '\'';
}

std::string output_of(const std::string& command) {
    std::FILE* pipe = popen(command.c_str(), "r");
    std::string output;
    for (int letter = 0; pipe != nullptr && (letter = std::fgetc(pipe)) != EOF;) {
        output += static_cast<char>(letter);
    }
    if (pipe == nullptr || pclose(pipe) != 0) {
        throw std::runtime_error("this command failed: " + command + '\n' + output);
    }
    return output;
}

} // namespace shoal::bench
