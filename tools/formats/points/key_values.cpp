#include "formats/points/key_values.hpp"

#include "formats/text/text.hpp"

#include <algorithm>

namespace shoal::harness {
namespace {

class KeyValueScanner {
public:
    explicit KeyValueScanner(std::string_view line) : rest_(line) {}

    /// Returns whether anything is left.
    bool skip_blanks() {
        rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(blanks)));
        return !rest_.empty();
    }

    KeyValue take_pair() {
        KeyValue pair;
        pair.is_closed = rest_.starts_with('"') ? take_quoted(pair.value) : take_bare(pair.value, " \t\v\f=");
        if (skip_blanks() && rest_.starts_with('=')) {
            rest_.remove_prefix(1);
            pair.key.swap(pair.value);
            pair.is_closed = !skip_blanks() || take_value(pair.value);
        }
        return pair;
    }

private:
    char take() {
        const char next = rest_.front();
        rest_.remove_prefix(1);
        return next;
    }

    // Each of these adds to `text`, and returns whether it found the end.

    bool take_value(std::string& text) {
        if (rest_.starts_with('"') || rest_.starts_with('\'')) {
            return take_quoted(text);
        }
        return rest_.starts_with('[') || rest_.starts_with('{') ? take_array(text) : take_bare(text, blanks);
    }

    bool take_bare(std::string& text, std::string_view stops) {
        while (!rest_.empty() && stops.find(rest_.front()) == std::string_view::npos) {
            take_character(text);
        }
        return true;
    }

    bool take_quoted(std::string& text) {
        const char quote = take();
        while (!rest_.empty() && rest_.front() != quote) {
            take_character(text);
        }
        return !rest_.empty() && take() == quote;
    }

    bool take_array(std::string& text) {
        std::size_t depth = 0;
        do {
            const char next = rest_.front();
            depth += next == '[' || next == '{' ? 1 : 0;
            depth -= next == ']' || next == '}' ? 1 : 0;
            if (next == '"') {
                take_quoted(text);
            } else {
                take_character(text);
            }
        } while (depth > 0 && !rest_.empty());
        return depth == 0;
    }

    void take_character(std::string& text) {
        text += take();
        if (text.back() == '\\' && !rest_.empty()) {
            const char escaped = take();
            text.back() = escaped == 'n' ? '\n' : escaped;
        }
    }

    std::string_view rest_;
};

} // namespace

std::vector<KeyValue> split_key_values(std::string_view line) {
    std::vector<KeyValue> pairs;
    for (KeyValueScanner scanner(line); scanner.skip_blanks();) {
        pairs.push_back(scanner.take_pair());
    }
    return pairs;
}

} // namespace shoal::harness
