#include "timing/shell.hpp"

#include <cstdio>
#include <cstdlib>
#include <fstream>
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
    std::FILE* pipe = popen(command.c_str(), "r"); // NOLINT(bugprone-command-processor): the peers are programs.
    std::string output;
    for (int letter = 0; pipe != nullptr && (letter = std::fgetc(pipe)) != EOF;) {
        output += static_cast<char>(letter);
    }
    if (pipe == nullptr || pclose(pipe) != 0) {
        throw std::runtime_error("this command failed: " + command + '\n' + output);
    }
    return output;
}

double number_after(const std::string& output, const std::string& label) {
    const std::size_t at = output.rfind(label);
    if (at == std::string::npos) {
        throw std::runtime_error("a peer's output lacks \"" + label + "\":\n" + output);
    }
    return std::stod(output.substr(at + label.size()));
}

ScratchFolder::ScratchFolder() {
    std::string name = std::filesystem::temp_directory_path() / "shoal-bench-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw std::system_error(errno, std::generic_category(), "could not make " + name);
    }
    path_ = name;
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::string& name, const std::string& text) const {
    std::ofstream(path_ / name) << text;
    return path_ / name;
}

} // namespace shoal::bench
